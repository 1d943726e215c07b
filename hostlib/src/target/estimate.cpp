#include "satlin/board/estimate.hpp"

#include <cmath>

#include "backend/c/c.hpp"
#include "backend/c/layout.hpp"
#include "backend/verilog/dividers.hpp"
#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/tick_graph.hpp"
#include "satlin/support/error.hpp"
#include "target/fpga/needs.hpp"
#include "target/link/engine.hpp"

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

/// What a net adds to the firmware's core, besides its state.
struct CodeBytes {
    std::uint64_t flash = 0;
    std::uint64_t stack = 0;
};

std::uint64_t written_out_bytes(const Sum& sum) {
    // A wider sum is a loop, whose code does not grow.
    constexpr Bits most_unrolled_words = 4;
    return 12 * sum.addends.size() * std::min(sum.format.width / 32 + 1, most_unrolled_words);
}

CodeBytes code_bytes(const Datapath& datapath) {
    if (const TickGraph* graph = datapath.plan->graph.get(); c_follows_graph(datapath))
        return {39 * (graph->nodes.size() + graph->arms.size())};
    CodeBytes bytes;
    for (const Sum& let : datapath.lets) bytes.flash += written_out_bytes(let);
    for (const Register& neuron : datapath.registers) bytes.flash += written_out_bytes(neuron.sum);
    for (const CurveTable* table : tables_of(datapath))
        bytes.flash += 200 + table->coefficients.size() * (table->fraction > 28 ? 8 : 4);
    const c::StateLayout layout(datapath, "net", CForm::fastest);
    for (const c::PackedLayer& layer : layout.layers) {
        bytes.stack = std::max<std::uint64_t>(bytes.stack, 8 * layer.columns.size() * layer.planes);
        for (const c::PackedRow& row : layer.rows) {
            const auto [kind, index] = row.target;
            bytes.flash += 80 + 2 * row.lanes.size() * layer.columns.size();
            bytes.flash -= written_out_bytes(
                kind == Signal::Kind::let ? datapath.lets[index] : datapath.registers[index].sum);
        }
    }
    for (const Sum& let : datapath.lets) {
        if (!has_own_result(let)) continue;
        bytes.flash += 24;
        bytes.stack += 4;
    }
    return bytes;
}

/// Fitted to counts on the Cortex-M0, which has no long multiply. Other cores take fewer.
std::uint64_t tick_instructions(const Datapath& datapath) {
    if (datapath.plan->graph && c_follows_graph(datapath)) return 30;
    const auto cost = [](const Sum& sum) -> std::uint64_t {
        // Long rows are packed, and their weights read from a table.
        constexpr std::size_t least_packed = 8;
        const Bits words = (sum.format.width + 31) / 32;
        const bool is_cheap = words == 1 || (words == 2 && sum.addends.size() >= least_packed);
        return 12 + (sum.table ? 40 : 0) + sum.addends.size() * (is_cheap ? 6 : 14 * words);
    };
    std::uint64_t instructions = 0;
    for (const Sum& let : datapath.lets) instructions += cost(let);
    for (const Register& neuron : datapath.registers) instructions += cost(neuron.sum);
    return instructions;
}

BoardEstimate estimate_firmware(const Datapath& datapath, const Board& board) {
    constexpr std::uint64_t core_flash = 5000;
    constexpr std::uint64_t core_ram = 1650;
    const CodeBytes code = code_bytes(datapath);
    return {
        "firmware",
        {{"flash_bytes", core_flash + 500 * datapath.tails.size() + code.flash,
          board.count("flash_bytes")},
         {"ram_bytes", core_ram + code.stack + c_state_bytes(datapath), board.count("ram_bytes")}},
        tick_instructions(datapath)};
}

}  // namespace

BoardEstimate estimate_fit(const Datapath& datapath, const Board& board) {
    BoardEstimate estimate = board.kind == Board::Kind::fpga ? estimate_bitstream(datapath, board)
                                                             : estimate_firmware(datapath, board);
    if (estimate.fits()) check_link_reaches(datapath);
    return estimate;
}

}  // namespace satlin
