#include "target/fpga/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "backend/verilog/verilog_ports.hpp"
#include "satlin/support/error.hpp"
#include "target/fpga/fpga.hpp"

namespace satlin {

Bits spi_transfer_bits(const Datapath& datapath) {
    const verilog::SignalPorts ports(datapath);
    return (std::max<Bits>({ports.input_bits, ports.output_bits, 1}) + 7) / 8 * 8;
}

}  // namespace satlin

namespace satlin::fpga {
namespace {

/// The default ticks a second. A net with no inputs goes slowly, so that its LEDs can be watched.
constexpr std::uint64_t watching_rate = 4, sampling_rate = 1000;

bool is_line(const Format& format) {
    return format.width == 1 && format.fraction == 0;
}

Wiring spi_wiring(const Datapath& datapath, const Board& board, bool overlaps) {
    if (board.pins_for("inputs").size() < 2 || board.pins_for("outputs").empty() ||
        board.pins_for("strobe").empty()) {
        throw InputError(
            "{}: the net needs the SPI port, which takes two inputs, an output and the strobe",
            board.name);
    }
    return {
        .kind = Wiring::Kind::spi, .spi_bits = spi_transfer_bits(datapath), .overlaps = overlaps};
}

Wiring timer_wiring(const Datapath& datapath, const Board& board, const ImageOptions& options) {
    if (options.tick == TickSource::clock) return {};
    const std::uint64_t rate = options.rate.value_or(std::min<std::uint64_t>(
        datapath.inputs.empty() ? watching_rate : sampling_rate, board.baud));
    if (rate > board.baud) {
        throw InputError(
            "{}'s timer goes up to {} ticks a second; use `tick=clock` or `tick=strobe` for more",
            board.name, board.baud);
    }
    return {.interval = (board.baud + rate / 2) / rate,
            .has_buttons = !board.pins_for("buttons").empty() && datapath.inputs.size() >= 2 &&
                           datapath.net().outputs.size() >= 2};
}

}  // namespace

std::uint64_t Wiring::clocks_per_sample(std::uint64_t clocks_per_tick) const {
    // A sample takes a clock to reach the array, and one more allows for the pins' synchronisers.
    if (overlaps) return std::max(spi_clocks_per_sample(spi_bits, 1), clocks_per_tick + 2);
    return spi_clocks_per_sample(spi_bits, clocks_per_tick);
}

std::string Wiring::describe(unsigned baud) const {
    if (kind == Kind::spi) {
        return fmt::format("SPI, a tick for each transfer of {} bits{}", spi_bits,
                           overlaps ? ", whose result comes two transfers later" : "");
    }
    if (kind == Kind::strobe) return "lines, a tick for each rising edge of the strobe";
    if (interval == 0) return "lines, ticking flat out";
    return fmt::format("lines, {:.7g} ticks a second", static_cast<double>(baud) / interval);
}

std::string Wiring::pin_list(const Net& net, const Board& board) const {
    std::vector<std::string> pins;
    const auto add = [&](const std::string& line, const std::string& role, std::size_t index) {
        if (index < board.pins_for(role).size())
            pins.push_back(fmt::format("{} on {}", line, board.pins_for(role)[index].name));
    };
    if (kind == Kind::spi) {
        add("CS", "inputs", 0);
        add("MOSI", "inputs", 1);
        add("SCK", "strobe", 0);
        add("MISO", "outputs", 0);
        add("reset", "inputs", 2);
    } else {
        for (std::size_t i = 0; i < net.inputs.size(); ++i) add(net.inputs[i].name, "inputs", i);
        for (std::size_t i = 0; i < net.outputs.size(); ++i)
            add(net.neurons[net.outputs[i]].name, "outputs", i);
        if (kind == Kind::strobe) add("strobe", "strobe", 0);
    }
    return fmt::format("{}", fmt::join(pins, ", "));
}

Wiring choose_wiring(const Datapath& datapath, const Board& board, const ImageOptions& options) {
    const Net& net = datapath.net();
    const bool inputs_fit = std::ranges::all_of(datapath.inputs, is_line) &&
                            net.inputs.size() <= board.pins_for("inputs").size();
    const bool outputs_fit = net.outputs.size() <= board.pins_for("outputs").size() &&
                             std::ranges::all_of(net.outputs, [&](std::size_t i) {
                                 return is_line(datapath.registers[i].format);
                             });
    const bool asks_for_lines = options.tick != TickSource::timer || options.rate;
    if (!inputs_fit && options.tick != TickSource::timer) {
        throw InputError(
            "{} has {} input lines of one bit, so this net takes its inputs and its ticks by SPI; "
            "leave out `tick`",
            board.name, board.pins_for("inputs").size());
    }
    const bool runs_alone = net.inputs.empty() && net.halt;
    if (!inputs_fit || !(outputs_fit || asks_for_lines || runs_alone)) {
        return spi_wiring(datapath, board, options.rate.has_value());
    }
    const bool has_strobe = options.tick == TickSource::strobe;
    if (has_strobe && board.pins_for("strobe").empty())
        throw InputError("{} has no strobe pin", board.name);
    Wiring wiring =
        has_strobe ? Wiring{Wiring::Kind::strobe} : timer_wiring(datapath, board, options);
    if (!outputs_fit) {
        wiring.notes.push_back(fmt::format(
            "the pins show only whether each of the first {} outputs is at least 1/2; the link "
            "reads them in full",
            std::min(net.outputs.size(), board.pins_for("outputs").size())));
    }
    return wiring;
}

}  // namespace satlin::fpga
