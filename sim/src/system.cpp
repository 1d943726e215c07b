#include "sim/src/system.hpp"

#include <algorithm>

#include "backend/verilog/verilog.hpp"
#include "build.hpp"
#include "core/bits.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/formats/text_file.hpp"
#include "satlin/support/error.hpp"
#include "support/files.hpp"
#include "target/mcu/firmware.hpp"
#include "target/mcu/firmware_tables.hpp"
#include "target/mcu/settings.hpp"

namespace satlin {
namespace {

using namespace sim;

/// Quicker than a real feeder's default, since every microsecond must be simulated.
constexpr std::uint64_t simulated_rate = 30'000;

std::string text_of(const Bitstring& bits) {
    std::string text;
    for (const bool bit : bits) text += bit ? '1' : '0';
    return text;
}

/// What the exact net does when a faultless feeder puts the words to it.
struct Expected {
    Expected(const Net& net, const std::vector<Bitstring>& words, std::uint64_t patience) {
        ExactEngine engine(net);
        const auto tick = [&](bool data, bool valid) {
            engine.set_inputs(State{int{data}, int{valid}});
            engine.run(1);
            ticks.push_back({data, valid, true, engine.value(net.outputs[0]) == 1,
                             engine.value(net.outputs[1]) == 1});
        };
        for (const Bitstring& word : words) {
            for (const bool bit : word) tick(bit, true);
            for (std::uint64_t i = 0; !ticks.back()[line_valid] && i < patience; ++i)
                tick(false, false);
            Bitstring& answer = answers.emplace_back();
            for (; ticks.back()[line_valid] && answer.size() < patience; tick(false, false))
                answer.push_back(ticks.back()[line_data]);
            // An empty answer shows only as the net's return to rest.
            if (answer.size() == patience ||
                (answer.empty() && engine.state() != net.initial_state())) {
                throw LimitError("word {} is not answered in {} ticks; `patience` sets how many",
                                 answers.size(), patience);
            }
        }
    }

    std::vector<Levels> ticks;
    std::vector<Bitstring> answers;
};

/// Types the words one by one, and compares all that happens with what is expected.
class Judge {
public:
    Judge(const std::vector<Bitstring>& words, Expected expected, std::uint64_t quiet_limit)
        : words_(words), expected_(std::move(expected)), quiet_limit_(quiet_limit) {}

    void on_tick(const Levels& levels) {
        const std::uint64_t tick = ++result.ticks;
        last_tick_at_ = result.instructions;
        if (tick > expected_.ticks.size())
            return differ(fmt::format("tick {} is one too many", tick));
        for (std::size_t line = 0; line < line_count; ++line) {
            if (levels[line] == expected_.ticks[tick - 1][line]) continue;
            differ(fmt::format("tick {}: the array's {} is {:d}, but should be {:d}", tick,
                               line_names[line], levels[line], !levels[line]));
        }
    }

    bool on_console(const std::string& printed, std::uint64_t instructions, std::string& typed) {
        result.instructions = instructions;
        for (const char character : printed) {
            if (character == '\n') end_answer();
            if (character == '0' || character == '1') answer_.push_back(character == '1');
        }
        if (instructions - last_tick_at_ > quiet_limit_)
            differ(fmt::format("tick {} never reaches the array", result.ticks + 1));
        if (result.difference || result.answers.size() == words_.size()) return false;
        if (typed_ == result.answers.size()) typed = text_of(words_[typed_++]) + '\n';
        return true;
    }

    void differ(std::string what) {
        if (!result.difference) result.difference = std::move(what);
    }

    SystemResult result;

private:
    void end_answer() {
        const Bitstring& wanted = expected_.answers.at(result.answers.size());
        if (answer_ != wanted) {
            differ(fmt::format("word {}: the feeder read '{}', but the answer is '{}'",
                               result.answers.size() + 1, text_of(answer_), text_of(wanted)));
        }
        result.answers.push_back(std::exchange(answer_, {}));
    }

    const std::vector<Bitstring>& words_;
    Expected expected_;
    std::uint64_t quiet_limit_;
    std::uint64_t last_tick_at_ = 0;
    std::size_t typed_ = 0;
    Bitstring answer_;
};

void check_fits_lines(const Datapath& datapath, const std::vector<Bitstring>& words) {
    const Net& net = datapath.net();
    const auto is_binary = [&](std::size_t neuron) {
        const Format& format = datapath.registers[neuron].format;
        return format.width == 1 && format.fraction == 0;
    };
    if (net.inputs.size() != 2 || datapath.inputs[0].width != 1 || datapath.inputs[1].width != 1 ||
        net.outputs.size() != 2 || !std::ranges::all_of(net.outputs, is_binary)) {
        throw InputError(
            "a feeder needs a net whose lines are D, V, data and valid, of a bit each");
    }
    for (const Bitstring& word : words) {
        if (word.empty()) throw InputError("the lines cannot carry the empty word");
        if (word.size() > firmware::BitWord::capacity) {
            throw LimitError("a word has {} bits, and a feeder holds {}", word.size(),
                             firmware::BitWord::capacity);
        }
    }
}

void wire_up(System& system, const Board& board, const firmware::Config& feeder,
             const SystemOptions& options) {
    const std::array wires{feeder.outputs[0].wire, feeder.outputs[1].wire, feeder.strobe,
                           feeder.inputs[0].wire, feeder.inputs[1].wire};
    const auto pin_of = [&](const firmware::Wire& wire) {
        return Pins{1} << chip_pin(board, wire.pin);
    };
    for (std::size_t line = 0; line < line_count; ++line) {
        if (options.wiring[line]) system.pins[line] = pin_of(wires.at(*options.wiring[line]));
        if (wires[line].inverted) system.inverted |= pin_of(wires[line]);
    }
}

}  // namespace

SystemResult simulate_system(const Datapath& datapath, const Board& board,
                             const std::vector<Bitstring>& words, const SystemOptions& options) {
    check_fits_lines(datapath, words);
    ImageOptions feeder = options.feeder;
    feeder.rate = feeder.rate.value_or(simulated_rate);
    System system;
    wire_up(system, board, FirmwareTables(board, feeder, options.patience).config(), options);
    system.chip = chip_with(board, build_feeder(board, feeder, options.patience));
    system.probe_names = ArrayNames(datapath, top_module).neurons;

    // Longer than the longest word takes to type, and a tick to follow it.
    const std::uint64_t quiet_limit =
        2 * system.chip.hz() / *feeder.rate +
        12 * firmware::BitWord::capacity * system.chip.hz() / board.baud;
    Judge judge(words, Expected(datapath.net(), words, options.patience), quiet_limit);
    system.on_tick = [&](const Levels& levels) {
        if (!system.out_of_space) judge.on_tick(levels);
    };
    system.on_console = [&](const std::string& printed, std::uint64_t count, std::string& typed) {
        return judge.on_console(printed, count, typed) && !system.out_of_space;
    };
    void* const entry =
        load_symbol(build_model(datapath, Simulator::system, system.probe_names, options.array),
                    "satlin_run_system");

    // SystemC names the file itself, so it writes a draft beside the one that was asked for.
    std::optional<OutputFile> vcd;
    if (options.vcd) {
        vcd.emplace(*options.vcd);
        system.vcd_stem = options.vcd->string() + ".draft";
    }
    reinterpret_cast<decltype(&satlin_run_system)>(entry)(system);
    if (vcd) {
        vcd->stream() << open_input(system.vcd_stem + ".vcd").rdbuf();
        std::filesystem::remove(system.vcd_stem + ".vcd");
        vcd->commit();
    }
    if (!system.fault.empty()) judge.differ("the feeder stopped: " + system.fault);
    if (system.out_of_space && !judge.result.difference) {
        throw LimitError("tick {} needs more than {} cells; `cells` sets how many there are",
                         judge.result.ticks + 1, datapath.plan->cells);
    }
    return std::move(judge.result);
}

}  // namespace satlin
