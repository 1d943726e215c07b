#include "target/mcu/firmware_tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backend/c/c.hpp"
#include "backend/verilog/verilog.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/error.hpp"
#include "target/link/engine.hpp"
#include "target/mcu/settings.hpp"

namespace satlin {
namespace {

using namespace firmware;

/// The default rates: of a net with no inputs, which is there to be watched, of any other net, and
/// of a feeder.
constexpr std::uint64_t watching_rate = 4, sampling_rate = 1'000, feeding_rate = 10'000;
constexpr std::uint64_t refreshes_a_second = 500;
/// The ticks in a burst: enough that the main loop costs little, and few enough to keep the lights
/// steady.
constexpr std::uint32_t graph_burst = 512, sums_burst = 4;
/// The same for ticks that each use the pins.
constexpr std::uint32_t most_in_a_row = 32;

std::uint32_t narrow(std::uint64_t value) {
    return static_cast<std::uint32_t>(value);
}

std::uint8_t byte(std::uint64_t value) {
    return static_cast<std::uint8_t>(value);
}

template <typename Item>
List<Item> list_of(const std::vector<Item>& items) {
    return {items.data(), narrow(items.size())};
}

std::string text_of(const Wire& wire) {
    constexpr std::array kinds{"absent", "digital", "analog"};
    return fmt::format("{{Wire::{}, {}, {}}}", kinds.at(wire.kind), wire.pin, wire.inverted);
}

std::string text_of(const InputLine& line) {
    return fmt::format("{}, {}, {}u, {}u", text_of(line.wire), line.width, line.least, line.most);
}

std::string text_of(const OutputLine& line) {
    return fmt::format("{}, {}, {}, {}", text_of(line.wire), line.neuron, line.width,
                       line.fraction);
}

std::string text_of(const StackCopy& copy) {
    return fmt::format("{}, {}, {}", copy.neuron, copy.width, copy.stack);
}

std::string text_of(const StackShape& stack) {
    return fmt::format("{}, {}, {}, {}", stack.digit_bits, stack.window, stack.unsent_bits,
                       stack.slot_bits);
}

/// Adds the array to `text`, and returns its List.
template <typename Item>
std::string define(std::string& text, std::string_view type, std::string_view name,
                   const std::vector<Item>& items) {
    if (items.empty()) return "{}";
    text += fmt::format("constexpr {} {}[] = {{\n", type, name);
    for (const Item& item : items) text += fmt::format("    {{{}}},\n", text_of(item));
    text += "};\n";
    return fmt::format("{{{}, {}}}", name, items.size());
}

}  // namespace

FirmwareTables::FirmwareTables(const Datapath& datapath, const Board& board,
                               const ImageOptions& options) {
    check_microcontroller(board);
    if (options.tick == TickSource::clock)
        throw InputError("`tick=clock` is for an FPGA; give {} a `rate`", board.name);
    add_lines(datapath, board);
    add_stacks(datapath);
    config_.name = net_name(datapath);
    config_.neurons = narrow(datapath.registers.size());
    config_.packed_words = narrow(packed_input_words(datapath));
    config_.burst = c_follows_graph(datapath) ? graph_burst : sums_burst;
    if (options.tick == TickSource::strobe) {
        config_.strobe = connect(board, "strobe", 0, "strobe");
        if (config_.strobe.kind == Wire::absent)
            throw InputError("{}: `tick=strobe` needs a 'strobe' pin", board.name);
    }
    const std::uint64_t rate =
        options.rate.value_or(inputs_.empty() ? watching_rate : sampling_rate);
    // If the pins show nothing but halting, no one can tell that ticks come in bursts.
    const auto is_halt = [&](std::size_t output) { return output == datapath.net().halt; };
    if (inputs_.empty() && std::ranges::all_of(datapath.net().outputs, is_halt))
        config_.pace.ticks = std::clamp<std::uint64_t>(rate / sampling_rate, 1, config_.burst);
    if (config_.pace.ticks == 1) config_.pace.in_a_row = std::min(config_.burst, most_in_a_row);
    finish(board, rate);
}

FirmwareTables::FirmwareTables(const Board& board, const ImageOptions& options,
                               std::uint64_t patience) {
    check_microcontroller(board);
    if (options.tick != TickSource::timer)
        throw InputError("a feeder drives the strobe itself, at its `rate`");
    if (options.lanes) throw InputError("`lanes` is for an FPGA, and a feeder has no net");
    if (patience > UINT32_MAX)
        throw LimitError("a feeder can wait for at most {} ticks", UINT32_MAX);
    outputs_ = {{connect(board, "outputs", data_line, "D")},
                {connect(board, "outputs", valid_line, "V")}};
    config_.strobe = connect(board, "strobe", 0, "strobe");
    inputs_ = {{connect(board, "inputs", data_line, "data")},
               {connect(board, "inputs", valid_line, "valid")}};
    if (pins_.size() != 5)
        throw InputError("{}: a feeder needs two inputs, two outputs and a strobe", board.name);
    config_.patience = narrow(patience);
    finish(board, options.rate.value_or(feeding_rate));
}

Wire FirmwareTables::connect(const Board& board, const std::string& role, std::size_t index,
                             const std::string& line, bool prefers_analog) {
    if (index >= board.pins_for(role).size()) return {};
    const Pin& pin = board.pins_for(role)[index];
    const std::string converter = role == "inputs" ? "adc" : "pwm";
    const bool is_analog =
        prefers_analog && std::ranges::count(setting_words(board, converter), pin.name) != 0;
    pins_.push_back(fmt::format("{} on {}{}", line, pin.name, is_analog ? " by " + converter : ""));
    return {is_analog ? Wire::analog : Wire::digital, gpio_number(board, pin), pin.inverted};
}

void FirmwareTables::add_lines(const Datapath& datapath, const Board& board) {
    const Net& net = datapath.net();
    std::vector<std::string> unwired, coarse;
    const auto wire = [&](const std::string& role, std::size_t index, const std::string& name,
                          const Format& format) {
        const Wire result = connect(board, role, index, name, format.fraction > 0);
        if (result.kind == Wire::absent) unwired.push_back(name);
        if (result.kind == Wire::digital && format.fraction > 0) coarse.push_back(name);
        return result;
    };
    for (std::size_t i = 0; i < net.inputs.size(); ++i) {
        const Format& format = datapath.inputs[i];
        if (format.width > 32) {
            throw LimitError("input '{}' has {} fraction bits, and the firmware takes at most 31",
                             net.inputs[i].name, format.fraction);
        }
        const InputGrid grid = input_grid(net.inputs[i], datapath.plan->input_range);
        inputs_.push_back({wire("inputs", i, net.inputs[i].name, format), byte(format.width),
                           narrow(grid.first), narrow(grid.last)});
    }
    for (const std::size_t neuron : net.outputs) {
        const Format& format = datapath.registers[neuron].format;
        outputs_.push_back({wire("outputs", outputs_.size(), net.neurons[neuron].name, format),
                            narrow(neuron), narrow(format.width), narrow(format.fraction)});
    }
    if (!unwired.empty()) {
        pin_notes_.push_back(
            fmt::format("the board has no pin left for {}, which only the link reaches",
                        fmt::join(unwired, ", ")));
    }
    if (!coarse.empty()) {
        pin_notes_.push_back(
            fmt::format("a pin with no converter is only low or high for {}; the link "
                        "carries every bit",
                        fmt::join(coarse, ", ")));
    }
}

void FirmwareTables::add_stacks(const Datapath& datapath) {
    for (std::size_t i = 0; i < datapath.registers.size(); ++i) {
        const Register& neuron = datapath.registers[i];
        if (neuron.copy)
            copies_.push_back({narrow(i), narrow(neuron.format.width), narrow(neuron.copy->tail)});
    }
    for (const Tail& tail : datapath.tails) {
        stacks_.push_back({byte(tail.digit_bits), byte(datapath.plan->cells - tail.capacity),
                           byte(unstored_bits(tail)), byte(link::slot_bits(stored_bits(tail)))});
    }
}

void FirmwareTables::finish(const Board& board, std::uint64_t rate) {
    const std::uint64_t hz = board.count("timer_hz");
    if (hz == 0 || hz > INT32_MAX)
        throw InputError("{}: 'timer_hz' must be from 1 to {}", board.name, INT32_MAX);
    const std::uint64_t counts = hz * config_.pace.ticks;
    const std::uint64_t most = std::min<std::uint64_t>(counts, INT32_MAX);
    if (rate == 0 || rate > most)
        throw InputError("{}: its timer allows a `rate` from 1 to {}", board.name, most);
    config_.pace.rate = narrow(rate);
    config_.pace.period = narrow(counts / rate);
    config_.pace.remainder = narrow(counts % rate);
    config_.refresh_period = narrow(hz / refreshes_a_second);
    config_.inputs = list_of(inputs_);
    config_.outputs = list_of(outputs_);
    config_.copies = list_of(copies_);
    config_.stacks = list_of(stacks_);
    packed_inputs_.resize(config_.packed_words + 1);
    config_.packed_inputs = packed_inputs_.data();
}

std::string FirmwareTables::source() const {
    std::string text = "#include \"core/config.hpp\"\n\nnamespace satlin::firmware {\n\n";
    const std::array lists{define(text, "InputLine", "inputs", inputs_),
                           define(text, "OutputLine", "outputs", outputs_),
                           define(text, "StackCopy", "copies", copies_),
                           define(text, "StackShape", "stacks", stacks_)};
    const Config& c = config_;
    return text + fmt::format(
                      "uint32_t packed_inputs[{}];\n"
                      "constexpr Config config{{{}u, {}, {}, packed_inputs, {}, {},\n"
                      "                        {{{}, {}, {}, {}, {}}}, {}, {}, {}u}};\n\n}}\n",
                      packed_inputs_.size(), c.name, c.neurons, fmt::join(lists, ", "),
                      c.packed_words, text_of(c.strobe), c.pace.rate, c.pace.period,
                      c.pace.remainder, c.pace.ticks, c.pace.in_a_row, c.refresh_period, c.burst,
                      c.patience);
}

std::string FirmwareTables::pin_list() const {
    return fmt::format("{}", fmt::join(pins_, ", "));
}

}  // namespace satlin
