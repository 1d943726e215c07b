#include "satlin/emit/folded.hpp"

#include <algorithm>

#include "backend/verilog/folded_layout.hpp"
#include "backend/verilog/verilog_ports.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/input_grid.hpp"
#include "satlin/support/context.hpp"
#include "satlin/support/error.hpp"
#include "support/cache.hpp"

namespace satlin {
namespace {

using folded::Job;
using folded::Jobs;
using folded::Memory;

constexpr std::size_t max_copies = 4096;
constexpr std::size_t max_curves = 255;
constexpr std::size_t spram_words = 16'384;

Bits whole_bits(const Format& format) {
    return format.width - format.fraction;
}

void check_width(std::string_view what, Bits width) {
    if (width <= max_folded_bits) return;
    throw LimitError(
        "the net needs {} of {} bits, and the folded array's limit is {}; ask for fewer cells or "
        "ticks, or allow an error",
        what, width, max_folded_bits);
}

/// The format in which all values are multiplied. It has room for the negative of each.
Format value_format(const Datapath& datapath) {
    Bits fraction = 0;
    Bits whole = 1;
    for (const Format& input : datapath.inputs) fraction = std::max(fraction, input.fraction);
    for (const Register& neuron : datapath.registers)
        fraction = std::max(fraction, neuron.format.fraction);
    for (std::size_t i = 0; i < datapath.lets.size(); ++i) {
        const Format& let = datapath.lets[i].result;
        fraction = std::max(fraction, let.fraction);
        if (!is_at_most_one(datapath, let_signal(i))) whole = std::max(whole, whole_bits(let) + 1);
    }
    check_width("values", whole + fraction);
    return {std::max<Bits>(whole + fraction, 2), fraction, true};
}

std::uint32_t conditions_digest(const Plan& plan) {
    CacheKey key;
    key.add(plan.horizon() ? std::to_string(*plan.horizon()) : "for ever");
    for (const Input& input : plan.net.inputs) {
        const auto [first, last] = input_grid(input, plan.input_range);
        key.add(fmt::format("{} {}", first, last));
    }
    return std::stoul(key.digest().substr(0, 8), nullptr, 16);
}

/// The parts of the least shape that depend neither on the shifts nor on the schedule.
FoldedShape outline(const Datapath& datapath, const Jobs& jobs, std::size_t lanes) {
    if (lanes == 0 || lanes > max_lanes) {
        throw InputError("a folded array has 1 to {} lanes, not {}", max_lanes, lanes);
    }
    FoldedShape shape{.lanes = lanes,
                      .neurons = std::max<std::size_t>(datapath.registers.size(), 1),
                      .value = value_format(datapath),
                      .weight = {2, 0, true},
                      .inputs = datapath.inputs,
                      .conditions = conditions_digest(*datapath.plan)};
    shape.sum_whole_bits = std::max<Bits>(2, whole_bits(shape.value));
    for (const Job& job : jobs.tick) {
        shape.weight.fraction =
            std::max(shape.weight.fraction, job.weight_fraction(shape.value.fraction));
        shape.sum_whole_bits = std::max(shape.sum_whole_bits, job.whole_bits);
        shape.has_products |= job.partner.has_value();
        shape.lets += job.neuron ? 0 : 1;
    }
    check_width("weights", shape.weight.fraction);
    std::vector<std::size_t> copies(datapath.tails.size());
    for (const Register& neuron : datapath.registers) {
        if (neuron.copy) shape.copies = std::max(shape.copies, ++copies[neuron.copy->tail]);
    }
    for (const CurveTable* table : tables_of(datapath)) {
        const FoldedShape::Table curve{table->curve.function, table->curve.reach, table->fraction};
        if (std::ranges::count(shape.curves, curve) == 0) shape.curves.push_back(curve);
    }
    for (const std::size_t neuron : datapath.net().outputs) {
        shape.outputs.push_back(datapath.registers[neuron].format);
    }
    for (const Tail& tail : datapath.tails) {
        verilog::check_capacity(tail);
        shape.stacks.push_back({stored_bits(tail), unstored_bits(tail), tail.capacity});
    }
    return shape;
}

/// The shape with the narrowest weights and accumulators that its shifts allow.
FoldedShape with_least_widths(const FoldedShape& shape, const Jobs& jobs) {
    const folded::Layout layout(shape);
    FoldedShape least = shape;
    Bits& widest = least.weight.width;
    widest = shape.has_products ? std::max(shape.value.width, layout.address_bits + 1) : 2;
    least.accumulator_bits = 0;
    for (const std::vector<Job>* list : {&jobs.loading, &jobs.tick}) {
        for (const Job& job : *list) {
            const Bits shift = layout.shift_of(job);
            least.accumulator_bits =
                std::max(least.accumulator_bits, job.whole_bits + layout.point - shift);
            if (job.partner) continue;
            for (const auto& [source, weight] : job.weights) {
                const Integer code = layout.weight_code(weight, shift);
                widest = std::max(widest, 1 + bit_length(code < 0 ? Integer(-code - 1) : code));
            }
        }
    }
    return least;
}

/// A shifter takes logic and a clock, so there is one only for products, or to save DSP blocks.
FoldedShape with_shifts_if_needed(FoldedShape shape, const Jobs& jobs) {
    const FoldedShape plain = with_least_widths(shape, jobs);
    shape.most_shift = shape.weight.fraction;
    const FoldedShape shifted = with_least_widths(shape, jobs);
    const auto blocks = [](const FoldedShape& of) {
        return folded::Multiplier{of.value.width, of.weight.width}.dsp_blocks();
    };
    return shape.has_products || blocks(shifted) < blocks(plain) ? shifted : plain;
}

/// The array has just the rows that the net needs.
FoldedArray assemble(const Net& net, const Jobs& jobs, const FoldedShape& shape) {
    const folded::Layout layout(shape);
    const folded::Program program = schedule(jobs, net.slots(), shape.lanes, layout.latencies());
    // A program's first row is fetched in two cycles, and the tick is taken in one more.
    FoldedArray array{shape, layout.assemble(net, program),
                      program.rows.size() - program.loading_rows + 3, program.loading_rows + 2};
    array.shape.rows = array.memories[0].size();
    array.shape.wide_rows = array.memories[1].size();
    array.shape.sums = array.memories[2].size();
    return array;
}

void check_room(std::string_view what, std::int64_t needed, std::int64_t there) {
    if (needed > there)
        throw LimitError("the net needs {} {}, and the array has {}", needed, what, there);
}

/// A shape from a file or a board may hold anything.
void check_limits(const FoldedShape& shape) {
    const auto check = [](std::string_view what, std::uint64_t count, std::uint64_t limit) {
        if (count <= limit) return;
        throw LimitError("a folded array has at most {} {}, not {}", limit, what, count);
    };
    check("rows", std::max({shape.rows, shape.wide_rows, shape.sums}), folded::max_rows);
    check("neurons and lets", shape.neurons + shape.lets, folded::max_rows);
    check("neurons for one stack", shape.copies, max_copies);
    check("curves", shape.curves.size(), max_curves);
    for (const Format& format : {shape.value, shape.weight}) {
        check("bits in a value or a weight", std::max(format.width, format.fraction),
              max_folded_bits);
    }
    check("integer bits in a sum", shape.sum_whole_bits, 2 * max_folded_bits);
    for (const auto& [function, reach, fraction] : shape.curves) {
        const bool has_reach = function != Function::reciprocal || reach >= 2;
        if (function > Function::reciprocal || !has_reach || fraction < min_curve_bits ||
            fraction > std::min(max_curve_bits, shape.value.fraction) ||
            CurveTable({function, reach}, fraction).argument_bits >
                shape.value.fraction + shape.weight.fraction) {
            throw LimitError("the array has a curve that its values cannot hold");
        }
    }
    Bits bits = 0;
    for (const Memory& memory : folded::Layout(shape).memories())
        bits += static_cast<Bits>(memory.depth) * memory.width();
    if (bits > max_program_bits) {
        throw LimitError(
            "the net needs {} bits of weights, and the folded array's limit is {}; use fewer lanes",
            bits, max_program_bits);
    }
}

void check_same_ports(std::string_view what, const std::vector<Format>& needed,
                      const std::vector<Format>& there) {
    const auto same = [](const Format& a, const Format& b) {
        return a.width == b.width && a.fraction == b.fraction;
    };
    if (!std::ranges::equal(needed, there, same)) {
        throw LimitError("the net's {} differ from the array's in number or in format", what);
    }
}

void check_operations(const FoldedShape& least, const FoldedShape& shape) {
    for (const FoldedShape::Table& curve : least.curves) {
        if (std::ranges::count(shape.curves, curve) > 0) continue;
        throw LimitError("the net needs a {} of {} fraction bits, and the array has none",
                         to_string(curve.function), curve.fraction);
    }
    if (!least.has_products) return;
    if (!shape.has_products) throw LimitError("the net needs products, and the array has none");
    check_room("bits of shift", shape.weight.fraction - shape.value.fraction, shape.most_shift);
    check_room("fraction bits in a weight", shape.value.fraction, shape.weight.fraction);
}

std::size_t pieces(std::uint64_t size, std::uint64_t piece) {
    return (size + piece - 1) / piece;
}

/// A block is 256 words of 16 bits, or deeper and narrower down to 2 bits.
std::size_t ram_blocks(std::uint64_t depth, Bits width) {
    std::size_t least = SIZE_MAX;
    for (const std::uint64_t word : {2, 4, 8, 16}) {
        least = std::min(least, pieces(width, word) * pieces(depth, 4096 / word));
    }
    return least;
}

}  // namespace

FoldedArray fold(const Datapath& datapath, std::size_t lanes) {
    report_progress("scheduling the folded array");
    const Jobs jobs(datapath);
    const FoldedShape shape = with_shifts_if_needed(outline(datapath, jobs, lanes), jobs);
    check_width("weights", shape.weight.width);
    FoldedArray array = assemble(datapath.net(), jobs, shape);
    check_limits(array.shape);
    return array;
}

FoldedArray fold(const Datapath& datapath, const FoldedShape& shape) {
    const Jobs jobs(datapath);
    const FoldedShape least = outline(datapath, jobs, shape.lanes);
    check_limits(shape);
    check_same_ports("inputs", least.inputs, shape.inputs);
    check_same_ports("outputs", least.outputs, shape.outputs);
    if (least.stacks != shape.stacks) {
        throw LimitError("the net's stacks differ from the array's in number, digits or cells");
    }
    if (least.conditions != shape.conditions)
        throw LimitError("the array is for another `input_range` or other `ticks`");
    check_room("neurons", least.neurons, shape.neurons);
    check_room("lets", least.lets, shape.lets);
    check_room("neurons for one stack", least.copies, shape.copies);
    check_room("fraction bits in a value", least.value.fraction, shape.value.fraction);
    check_room("integer bits in a value", whole_bits(least.value), whole_bits(shape.value));
    check_room("fraction bits in a weight", least.weight.fraction, shape.weight.fraction);
    check_room("integer bits in a sum", std::max(least.sum_whole_bits, whole_bits(shape.value)),
               shape.sum_whole_bits);
    check_operations(least, shape);
    const FoldedShape widths = with_least_widths(shape, jobs);
    check_room("bits in a weight", widths.weight.width, shape.weight.width);
    check_room("bits in an accumulator", widths.accumulator_bits, folded::Layout(shape).sum_bits);
    FoldedArray array = assemble(datapath.net(), jobs, shape);
    check_room("rows", array.shape.rows, shape.rows);
    check_room("wide rows", array.shape.wide_rows, shape.wide_rows);
    check_room("sums", array.shape.sums, shape.sums);
    array.shape = shape;
    return array;
}

FoldedNeeds folded_needs(const FoldedShape& shape) {
    const folded::Layout layout(shape);
    const Memory table = layout.table_memory();
    const Bits marks = layout.place_bits + (shape.stacks.empty() ? 0 : 2);
    FoldedNeeds needs{shape.lanes * layout.lane.dsp_blocks(),
                      ram_blocks(layout.words, shape.value.width + marks) +
                          ram_blocks(table.depth, table.width())};
    if (!shape.curves.empty()) needs.dsp_blocks += layout.horner.dsp_blocks();
    if (shape.has_products) needs.ram_blocks += ram_blocks(layout.words, shape.value.width);
    for (const Memory& memory : layout.memories()) {
        if (memory.is_spram)
            needs.spram_blocks += memory.parts() * pieces(memory.depth, spram_words);
        else
            needs.ram_blocks += ram_blocks(memory.depth, memory.width());
    }
    for (const FoldedShape::Stack& stack : shape.stacks) {
        needs.ram_blocks += stack.stored_bits == 1 ? ram_blocks(pieces(stack.capacity, 2), 2)
                                                   : ram_blocks(stack.capacity, stack.stored_bits);
    }
    return needs;
}

std::vector<WeightWrite> weight_image(const FoldedArray& array) {
    const folded::Layout layout(array.shape);
    const std::array<Memory, 3> memories = layout.memories();
    std::vector<WeightWrite> image;
    for (std::size_t m = 0; m < memories.size(); ++m) {
        for (Bits part = 0; part < memories[m].parts(); ++part) {
            auto address =
                static_cast<std::uint32_t>((memories[m].first_part + part) << layout.word_bits());
            for (const Integer& word : array.memories[m]) {
                const Integer rest = word >> (part * folded::write_bits);
                image.push_back({address++, static_cast<std::uint16_t>(rest.get_ui())});
            }
        }
    }
    return image;
}

std::vector<std::uint16_t> spram_image(const FoldedArray& array) {
    if (!array.shape.uses_spram) return {};
    const folded::Layout layout(array.shape);
    std::vector<std::uint16_t> words(layout.memories().back().first_part << layout.word_bits());
    for (const auto& [address, data] : weight_image(array)) {
        if (address < words.size()) words[address] = data;
    }
    return words;
}

}  // namespace satlin
