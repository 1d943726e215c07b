#include "target/fpga/wiring.hpp"

#include <algorithm>
#include <cmath>

#include "satlin/support/error.hpp"
#include "target/fpga/fpga.hpp"

namespace satlin {

Bits spi_transfer_bits(const Datapath& datapath) {
    Bits in = 0, out = 0;
    for (const Format& format : datapath.inputs) in += format.width;
    for (const std::size_t i : datapath.net().outputs) out += datapath.registers[i].format.width;
    return (std::max<Bits>({in, out, 1}) + 7) / 8 * 8;
}

}  // namespace satlin

namespace satlin::fpga {
namespace {

/// For a net with inputs. One without runs flat out.
constexpr std::uint64_t default_rate = 1000;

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
    if (!options.rate && datapath.inputs.empty()) return {};
    const std::uint64_t rate =
        options.rate.value_or(std::min<std::uint64_t>(default_rate, board.baud));
    if (rate > board.baud) {
        throw InputError("{}'s timer goes up to {} ticks a second; use `tick=strobe` for more",
                         board.name, board.baud);
    }
    return {.interval = (board.baud + rate / 2) / rate};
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

Wiring choose_wiring(const Datapath& datapath, const Board& board, const ImageOptions& options) {
    const Net& net = datapath.net();
    const bool inputs_fit = std::ranges::all_of(datapath.inputs, is_line) &&
                            net.inputs.size() <= board.pins_for("inputs").size();
    const bool outputs_fit = net.outputs.size() <= board.pins_for("outputs").size() &&
                             std::ranges::all_of(net.outputs, [&](std::size_t i) {
                                 return is_line(datapath.registers[i].format);
                             });
    const bool asks_for_lines = options.tick == TickSource::strobe || options.rate;
    if (!inputs_fit && options.tick == TickSource::strobe) {
        throw InputError(
            "{} has {} input lines of one bit, so this net takes its inputs and its ticks by SPI; "
            "leave out `tick`",
            board.name, board.pins_for("inputs").size());
    }
    const bool runs_alone = net.inputs.empty() && net.halt;
    if (!inputs_fit || !(outputs_fit || asks_for_lines || runs_alone)) {
        return spi_wiring(datapath, board, options.rate.has_value());
    }
    if (!outputs_fit) {
        note(fmt::format(
            "the pins show only whether each of the first {} outputs is at least 1/2; the link "
            "reads them in full",
            std::min(net.outputs.size(), board.pins_for("outputs").size())));
    }
    if (options.tick == TickSource::timer) return timer_wiring(datapath, board, options);
    if (board.pins_for("strobe").empty()) throw InputError("{} has no strobe pin", board.name);
    return {.kind = Wiring::Kind::strobe};
}

}  // namespace satlin::fpga
