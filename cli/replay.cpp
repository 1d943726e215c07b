#include "replay.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "frontend/text/number_text.hpp"
#include "report.hpp"
#include "satlin/check/nets.hpp"
#include "satlin/check/waveform.hpp"
#include "satlin/formats/signal_csv.hpp"
#include "support/files.hpp"

namespace satlin::cli {
namespace {

/// `text` as one word for a POSIX shell.
std::string quoted(const std::string& text) {
    const auto is_plain = [](unsigned char c) {
        return std::isalnum(c) != 0 ||
               std::string_view("_-+=.,/:@%").find(c) != std::string_view::npos;
    };
    if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
    std::string word = "'";
    for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
    return word + "'";
}

/// The signal, with its columns named as `net` names them.
std::string signal_csv(const Counterexample& found, const Net& reference, const Net& net) {
    const std::vector<std::size_t> places = matching_inputs(reference, net);
    std::vector<std::string> names(places.size());
    for (std::size_t i = 0; i < places.size(); ++i) names[places[i]] = net.inputs[i].name;
    std::ostringstream text;
    SignalWriter writer(text, names);
    for (const std::vector<Rational>& row : found.signal) writer.write(row);
    return text.str();
}

std::vector<std::string> lines_of(const std::string& text) {
    std::istringstream stream(text);
    std::vector<std::string> lines;
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
}

nlohmann::json as_json(const Counterexample& found, const Net& net) {
    nlohmann::json signal = nlohmann::json::array();
    for (const std::vector<Rational>& row : found.signal) {
        nlohmann::json& values = signal.emplace_back();
        for (std::size_t i = 0; i < row.size(); ++i)
            values[net.inputs[i].name] = format_decimal(row[i]);
    }
    return {{"input", found.word ? nlohmann::json(*found.word) : signal},
            {"signal", signal},
            {"tick", found.tick},
            {"neuron", found.neuron},
            {"expected", format_fraction(found.expected)},
            {"actual", format_fraction(found.actual)}};
}

void print_fields(Report& report, const Counterexample& found, const Net& net) {
    if (found.word) report.text("input", found.word->empty() ? "the empty word" : *found.word);
    if (!found.signal.empty()) {
        report.text("signal",
                    fmt::format("{}", fmt::join(lines_of(signal_csv(found, net, net)), " ")));
    }
    report.count("tick", found.tick);
    report.text("neuron", found.neuron);
    report.text("expected", format_fraction(found.expected));
    report.text("actual", format_fraction(found.actual));
}

}  // namespace

void Replay::declare(Options& options) {
    options.heading("Counterexample");
    options.text("-o,--output", "SIGNAL.csv", signal_path_, "Write its signal, a row a tick");
    options.text("--vcd", "FILE", vcd_path_, "Write it as a waveform of every neuron");
}

std::string Replay::command(const Counterexample& found, const Side& reference,
                            const Side& side) const {
    std::vector<std::string> words = side.arguments;
    if (side.bits) words.insert(words.end(), {"--bits", std::to_string(*side.bits)});
    std::string pipe;
    if (!found.signal.empty()) {
        const std::string csv = signal_csv(found, reference.net, side.net);
        const bool is_saved =
            signal_path_ && csv == signal_csv(found, reference.net, reference.net);
        words.insert(words.end(),
                     {"--signal", is_saved ? *signal_path_ : "/dev/stdin", "-o", "/dev/null"});
        if (!is_saved) {
            pipe = "printf '%s\\n'";
            for (const std::string& line : lines_of(csv)) pipe += " " + quoted(line);
            pipe += " | ";
        }
    }
    words.insert(words.end(), side.rounding.begin(), side.rounding.end());
    const bool has_horizon = std::ranges::count(side.rounding, "--ticks") > 0;
    if (side.rounding.empty() || (found.signal.empty() && !has_horizon)) {
        words.insert(words.end(), {"--ticks", std::to_string(found.tick)});
    }
    std::ranges::transform(words, words.begin(), quoted);
    return fmt::format("{}satlin run {} --dump", pipe, fmt::join(words, " "));
}

void Replay::report(Report& report, const Counterexample& found, const Side& reference,
                    const Side* checked) const {
    std::vector<std::filesystem::path> written;
    if (signal_path_ && found.signal.empty()) note("the counterexample has no signal to write");
    if (signal_path_ && !found.signal.empty()) {
        write_file(written.emplace_back(*signal_path_),
                   signal_csv(found, reference.net, reference.net));
    }
    if (vcd_path_) {
        OutputFile file(written.emplace_back(*vcd_path_));
        write_waveform(file.stream(), found, reference.net,
                       checked != nullptr ? &checked->net : nullptr,
                       checked != nullptr ? checked->bits : std::nullopt);
        file.commit();
    }

    const std::string right = command(found, reference, reference);
    const std::string wrong = checked != nullptr ? command(found, reference, *checked) : right;
    if (nlohmann::json* json = report.json()) {
        nlohmann::json& object = (*json)["counterexample"] = as_json(found, reference.net);
        object["replay"] = wrong;
        object["replay_reference"] = right;
    } else {
        print_fields(report, found, reference.net);
        if (checked != nullptr) report.line("replay: " + wrong);
        report.line("replay reference: " + right);
    }
    if (!written.empty()) report.files(written);
}

}  // namespace satlin::cli
