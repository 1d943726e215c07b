#include "target/fpga/needs.hpp"

#include <algorithm>

#include "backend/verilog/dividers.hpp"
#include "ir/curve.hpp"

namespace satlin::fpga {
namespace {

std::uint64_t signed_digits(const Addend& addend) {
    const Integer magnitude = abs(addend.multiplier);
    const Integer digits = (3 * magnitude) ^ magnitude;
    return mpz_popcount(digits.get_mpz_t());
}

}  // namespace

bool has_room(const Chip& chip, const Resources& uses) {
    return uses.logic_cells <= chip.has.logic_cells && uses.ram_blocks <= chip.has.ram_blocks &&
           uses.dsp_blocks <= chip.has.dsp_blocks && uses.spram_blocks <= chip.has.spram_blocks;
}

std::uint64_t adder_cells(const Datapath& datapath) {
    std::uint64_t cells = 0;
    const auto count = [&](const Sum& sum) {
        if (sum.operation == Operation::quotient) {
            cells += operand_bits(datapath, sum.addends.front()) +
                     2 * operand_bits(datapath, sum.addends.back());
        } else if (sum.operation == Operation::product) {
            // A DSP block may take the place of many cells, so this is the least it could be.
            const auto blocks = [&](const Addend& operand) {
                return datapath.format(operand.source).width / 16;
            };
            cells += 16 * blocks(sum.addends.front()) * blocks(sum.addends.back());
        } else if (sum.table) {
            // A logic cell holds 16 bits of a table.
            cells += sum.table->coefficients.size() * sum.table->fraction / 16;
        }
        for (const Addend& addend : sum.addends)
            cells += datapath.format(addend.source).width * signed_digits(addend);
    };
    for (const Sum& sum : datapath.lets) count(sum);
    for (const Register& neuron : datapath.registers) count(neuron.sum);
    return cells;
}

std::uint64_t multiplier_cells(const Datapath& datapath) {
    std::uint64_t cells = 0;
    const auto count = [&](const Sum& sum) {
        for (const Addend& addend : sum.addends) {
            const std::uint64_t digits = signed_digits(addend);
            if (digits > 2) cells += 3 * datapath.format(addend.source).width * (digits - 1);
        }
        if (sum.table)
            cells += 3 * sum.table->degree * sum.table->offset_bits * sum.table->fraction;
    };
    for (const Sum& let : datapath.lets) {
        if (let.operation >= Operation::clamp) count(let);
    }
    for (const Register& neuron : datapath.registers) count(neuron.sum);
    return cells;
}

bool is_heavy_in_multipliers(const Datapath& datapath, const Chip& chip) {
    return chip.has.dsp_blocks > 0 && 4 * multiplier_cells(datapath) > chip.has.logic_cells;
}

std::uint64_t tail_blocks(const Datapath& datapath, std::uint64_t cells) {
    std::uint64_t blocks = 0;
    for (const Tail& tail : datapath.tails) {
        const std::uint64_t bits = (std::min(cells, tail.capacity) - 1) * stored_bits(tail);
        blocks += (bits + ram_block_bits - 1) / ram_block_bits;
    }
    return blocks;
}

Resources folded_resources(const FoldedShape& shape, const Chip& chip) {
    const FoldedNeeds needs = folded_needs(shape);
    const bool has_dsp = chip.has.dsp_blocks > 0;
    const Bits lane = has_dsp ? 3 * (shape.value.width + shape.weight.width)
                              : 2 * shape.value.width * shape.weight.width;
    return {shape.lanes * lane, needs.ram_blocks, has_dsp ? needs.dsp_blocks : 0,
            needs.spram_blocks};
}

FoldedArray fold_for(const Datapath& datapath, std::size_t lanes, const Chip& chip) {
    FoldedArray array = fold(datapath, lanes);
    if (folded_needs(array.shape).ram_blocks <= chip.has.ram_blocks) return array;
    array.shape.uses_spram = true;
    array.shape.uses_spram = folded_needs(array.shape).spram_blocks <= chip.has.spram_blocks;
    return array;
}

FoldedArray best_fold(const Datapath& datapath, const Chip& chip) {
    const std::uint64_t transfer_clocks = spi_clocks_per_sample(16, 0);
    FoldedArray best = fold_for(datapath, 1, chip);
    for (std::size_t lanes = 2; lanes <= chip.has.dsp_blocks; ++lanes) {
        FoldedArray wider = fold_for(datapath, lanes, chip);
        const Resources needs = folded_resources(wider.shape, chip);
        if (needs.dsp_blocks > chip.has.dsp_blocks) break;
        const bool is_faster = 24 * (wider.clocks_per_tick + transfer_clocks) <
                               23 * (best.clocks_per_tick + transfer_clocks);
        if (has_room(chip, needs) &&
            (is_faster || !has_room(chip, folded_resources(best.shape, chip)))) {
            best = std::move(wider);
        }
    }
    return best;
}

}  // namespace satlin::fpga
