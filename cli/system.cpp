#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "board_options.hpp"
#include "report.hpp"
#include "satlin/construct/lines.hpp"
#include "satlin/formats/source.hpp"
#include "satlin/sim/system.hpp"
#include "satlin/support/error.hpp"

namespace satlin::cli {
namespace {

std::vector<std::string> split(const std::string& text) {
    std::vector<std::string> parts;
    std::istringstream stream(text + ',');
    for (std::string part; std::getline(stream, part, ',');) parts.push_back(part);
    return parts;
}

std::size_t line_named(const std::string& name) {
    const auto* found = std::ranges::find(sim::line_names, name);
    if (found == sim::line_names.end())
        throw InputError("'{}' is not one of D, V, strobe, data, valid", name);
    return found - sim::line_names.begin();
}

class System final : public Command {
public:
    void declare(Options& options) override {
        options.required("--board", "BOARD", board_name_, "The feeder: microbit or hifive1");
        options.text("--words", "A,B,...", words_, "Words to send in turn, in place of --input");
        options.text("--vcd", "FILE", vcd_,
                     "Write a waveform of the chip, the wires and the array");
        options.count(
            "--patience", patience_,
            fmt::format("The most ticks to wait for an answer (default {})", system_.patience));
        options.add("--cut", "LINE", "Leave this wire out",
                    [this](const std::string& name) { system_.wiring[line_named(name)].reset(); });
        options.add("--swap", "LINE,LINE", "Cross these two wires",
                    [this](const std::string& text) {
                        const std::vector<std::string> names = split(text);
                        if (names.size() != 2)
                            throw InputError("'{}' is not two lines, such as D,V", text);
                        std::swap(system_.wiring[line_named(names[0])],
                                  system_.wiring[line_named(names[1])]);
                    });
        board_.declare(options);
        source_.declare(options);
        plan_.declare(options);
        options.examples(
            {"satlin system negate.yaml --board microbit --words 0110,1 --vcd both.vcd",
             "satlin system negate.yaml --board hifive1 --swap D,V"});
    }

    Exit run(Report& report) override {
        if (words_ && source_.input) throw InputError("--words takes the place of --input");
        source_.lines_for_a_machine = true;
        const Loaded loaded = source_.load();
        if (loaded.machine() == nullptr)
            throw InputError("{}: this is a net, and words are for machines", source_.argument);
        const Machine& machine = loaded.machine()->machine;
        const std::vector<Word> words = read_words(*loaded.machine());
        std::vector<Bitstring> bits;
        bits.reserve(words.size());
        for (const Word& word : words) bits.push_back(word_bits(machine, word));

        system_.feeder = board_.image_options();
        system_.patience = patience_.value_or(system_.patience);
        system_.vcd = vcd_;
        system_.array.on_build = [] { note("building the model, which is kept for later runs"); };
        const Board board = board_.board(board_name_, loaded.net());
        const SystemResult result =
            simulate_system(plan_.datapath(loaded.net()), board, bits, system_);

        report.text("board", board.title + ", emulated in Unicorn");
        if (!result.difference) report_answers(report, machine, words, result.answers);
        report.count("ticks", result.ticks);
        report.count("instructions", result.instructions);
        report.text("cosim", result.difference.value_or("every line agreed at every tick"));
        report.truth("agrees", !result.difference);
        return result.difference ? Exit::refuted : Exit::done;
    }

private:
    std::vector<Word> read_words(const CompiledMachine& compiled) const {
        if (!words_) return {compiled.input.word};
        std::vector<Word> words;
        for (const std::string& text : split(*words_)) {
            const Source source = load_source(source_.argument, text);
            // A file's alphabet can grow with its input, so symbols are matched by name.
            const std::vector<std::string>& alphabet = symbols_of(compiled.machine);
            Word& word = words.emplace_back();
            for (const auto symbol : source.input.word) {
                const std::string& name = symbols_of(std::get<Machine>(source.content))[symbol];
                const auto found = std::ranges::find(alphabet, name);
                if (found == alphabet.end())
                    throw InputError("'{}' in '{}' is not a symbol of the machine", name, text);
                word.push_back(found - alphabet.begin());
            }
        }
        return words;
    }

    static void report_answers(Report& report, const Machine& machine,
                               const std::vector<Word>& words,
                               const std::vector<Bitstring>& answers) {
        std::vector<std::vector<std::string>> rows{{"word", "answer"}};
        for (std::size_t i = 0; i < words.size(); ++i) {
            const Answer answer = answers[i].empty() ? Answer{} : read_answer(machine, answers[i]);
            rows.push_back({word_text(symbols_of(machine), words[i]),
                            !is_recogniser(machine) ? word_text(symbols_of(machine), answer.word)
                            : answer.accepted       ? "accepted"
                                                    : "rejected"});
            if (nlohmann::json* json = report.json()) (*json)["answers"].push_back(rows.back()[1]);
        }
        report.table(rows);
    }

    std::string board_name_;
    std::optional<std::string> words_;
    std::optional<std::string> vcd_;
    std::optional<std::uint64_t> patience_;
    SystemOptions system_;
    BoardOptions board_;
    SourceOptions source_;
    PlanOptions plan_;
};

}  // namespace

CommandEntry system_command() {
    return {"system", "Simulate a microcontroller that feeds words to the array",
            std::make_shared<System>()};
}

}  // namespace satlin::cli
