#include "satlin/board/estimate.hpp"

#include <cmath>

#include "backend/c/c.hpp"
#include "backend/verilog/dividers.hpp"
#include "ir/curve.hpp"
#include "satlin/support/error.hpp"
#include "target/fpga/needs.hpp"
#include "target/link/engine.hpp"
#include "target/mcu/settings.hpp"

namespace satlin {
namespace {

/// What the estimates are sums of.
struct Parts {
    explicit Parts(const Datapath& datapath) {
        for (const Sum& let : datapath.lets) count(datapath, let);
        for (const Register& neuron : datapath.registers) {
            count(datapath, neuron.sum);
            register_bits += neuron.format.width;
        }
        for (const Format& input : datapath.inputs) input_bits += input.width;
        for (const std::size_t output : datapath.net().outputs)
            output_bits += datapath.registers[output].format.width;
    }

    void count(const Datapath& datapath, const Sum& sum) {
        addends += sum.addends.size();
        if (sum.operation == Operation::product) {
            product_bits += datapath.format(sum.addends.front().source).width *
                            datapath.format(sum.addends.back().source).width;
        }
        if (sum.table)
            product_bits += sum.table->degree * sum.table->offset_bits * sum.table->fraction;
        Bits widest = 0;
        for (const Addend& addend : sum.addends) {
            addend_bits += datapath.format(addend.source).width;
            widest = std::max(widest, datapath.format(addend.source).width);
        }
        widest_bits += widest;
    }

    double addends = 0;
    double addend_bits = 0;
    /// Of each sum's widest source, which needs no adder of its own.
    double widest_bits = 0;
    double product_bits = 0;
    double register_bits = 0;
    double input_bits = 0;
    double output_bits = 0;
};

/// The link, the pins and the clock.
double frame_cells(const Parts& parts) {
    return 350 + 3 * (parts.input_bits + parts.output_bits);
}

fpga::Resources parallel_resources(const Datapath& datapath, const Parts& parts) {
    const std::uint64_t blocks = fpga::tail_blocks(datapath);
    const bool becomes_logic = datapath.plan->graph && datapath.widest_sum() <= 48;
    const double multiplier_bits =
        fpga::adder_cells(datapath) - parts.addend_bits + parts.product_bits;
    const double sums = becomes_logic ? 0.42 * parts.addends + parts.register_bits
                                      : 3.3 * multiplier_bits + parts.addend_bits -
                                            parts.widest_bits + 1.75 * parts.register_bits;
    return {static_cast<std::uint64_t>(frame_cells(parts) + sums) + 110 * datapath.tails.size() +
                7 * blocks,
            blocks};
}

std::optional<fpga::Resources> folded_total(const Datapath& datapath, const Parts& parts,
                                            const fpga::Chip& chip, std::uint64_t& clocks) {
    // Folding a large net takes time, and each weight is sure to take a byte.
    if (8 * parts.addends > 4.0 * chip.has.ram_blocks * fpga::ram_block_bits) return std::nullopt;
    try {
        const FoldedArray array = fpga::best_fold(datapath, chip);
        clocks = array.clocks_per_tick;
        fpga::Resources uses = fpga::folded_resources(array.shape, chip);
        uses.logic_cells += std::lround(frame_cells(parts)) + 750 + 150 * datapath.tails.size();
        return uses;
    } catch (const LimitError&) {
        return std::nullopt;
    }
}

/// The largest share of any of the chip's resources.
double fullness(const BoardEstimate& estimate) {
    double most = 0;
    for (const auto& [key, needed, available] : estimate.resources)
        most = std::max(most, static_cast<double>(needed) / static_cast<double>(available));
    return most;
}

BoardEstimate on_chip(std::string form, const fpga::Resources& uses, const fpga::Chip& chip) {
    BoardEstimate estimate{std::move(form),
                           {{"logic_cells", uses.logic_cells, chip.has.logic_cells},
                            {"ram_blocks", uses.ram_blocks, chip.has.ram_blocks}}};
    if (chip.has.dsp_blocks > 0)
        estimate.resources.push_back({"dsp_blocks", uses.dsp_blocks, chip.has.dsp_blocks});
    if (uses.spram_blocks > 0)
        estimate.resources.push_back({"spram_blocks", uses.spram_blocks, chip.has.spram_blocks});
    return estimate;
}

BoardEstimate estimate_bitstream(const Datapath& datapath, const Board& board) {
    const fpga::Chip chip(board);
    const Parts parts(datapath);
    BoardEstimate parallel = on_chip("parallel", parallel_resources(datapath, parts), chip);
    parallel.tick_cost = stepped_clocks(datapath);
    const bool folds_first = fpga::is_heavy_in_multipliers(datapath, chip);
    if (parallel.fits() && !folds_first) return parallel;
    std::uint64_t clocks = 0;
    const std::optional<fpga::Resources> uses = folded_total(datapath, parts, chip, clocks);
    if (!uses) return parallel;
    BoardEstimate folded = on_chip("folded", *uses, chip);
    folded.tick_cost = clocks;
    return folded.fits() || fullness(folded) < fullness(parallel) ? folded : parallel;
}

BoardEstimate estimate_firmware(const Datapath& datapath, const Board& board) {
    // An RP2040's layer is also a USB device.
    const bool has_usb = board.settings.contains("chip") && board.setting("chip") == "rp2040";
    const std::uint64_t core_flash = has_usb ? 6900 : 5000;
    const std::uint64_t core_ram = has_usb ? 2050 : 1590;
    const CCost net = c_cost(datapath, {cpu_of(board)});
    std::uint64_t ram = core_ram + net.stack_bytes + net.state_bytes;
    // They stay in flash if there is no room for them.
    if (board.settings.contains("constants") &&
        ram + net.constant_bytes <= board.count("ram_bytes"))
        ram += net.constant_bytes;
    return {"firmware",
            {{"flash_bytes", core_flash + net.flash_bytes, board.count("flash_bytes")},
             {"ram_bytes", ram, board.count("ram_bytes")}},
            net.instructions};
}

}  // namespace

BoardEstimate estimate_fit(const Datapath& datapath, const Board& board) {
    BoardEstimate estimate = board.kind == Board::Kind::fpga ? estimate_bitstream(datapath, board)
                                                             : estimate_firmware(datapath, board);
    if (estimate.fits()) check_link_reaches(datapath);
    return estimate;
}

}  // namespace satlin
