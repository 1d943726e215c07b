#include "satlin/emit/folded.hpp"

#include <algorithm>

#include "backend/verilog/folded_program.hpp"
#include "backend/verilog/verilog_ports.hpp"
#include "ir/datapath/operations.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

using namespace folded;

constexpr std::size_t max_copies = 4096;

Bits bits_for(std::uint64_t greatest) {
    return std::max<Bits>(bit_length(greatest), 1);
}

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

Format value_format(const Datapath& datapath) {
    Bits fraction = 0;
    Bits whole = 2;
    for (const Format& input : datapath.inputs) fraction = std::max(fraction, input.fraction);
    for (const Register& neuron : datapath.registers)
        fraction = std::max(fraction, neuron.format.fraction);
    for (const Sum& let : datapath.lets) {
        fraction = std::max(fraction, let.format.fraction);
        whole = std::max(whole, whole_bits(let.format));
    }
    check_width("values", whole + fraction);
    return {whole + fraction, fraction, true};
}

/// All but the rows and the weights' width, which the schedule gives.
FoldedShape outline(const Datapath& datapath, std::size_t lanes) {
    if (!datapath.net().is_first_order()) {
        throw LimitError("a folded array takes only first-order nets");
    }
    if (lanes == 0 || lanes > max_lanes) {
        throw InputError("a folded array has 1 to {} lanes, not {}", max_lanes, lanes);
    }
    FoldedShape shape{.lanes = lanes,
                      .neurons = std::max<std::size_t>(datapath.registers.size(), 1),
                      .lets = datapath.lets.size(),
                      .value = value_format(datapath),
                      .weight = {2, 0, true},
                      .inputs = datapath.inputs};
    shape.sum_whole_bits = whole_bits(shape.value);
    const auto cover = [&](const Sum& sum) {
        Bits& fraction = shape.weight.fraction;
        fraction = std::max(fraction, sum.format.fraction - shape.value.fraction);
        for (const Addend& addend : sum.addends) {
            fraction = std::max(fraction, fraction_bits(weight_of(datapath, sum, addend)));
        }
        shape.sum_whole_bits = std::max(shape.sum_whole_bits, whole_bits(sum.format));
    };
    std::ranges::for_each(datapath.lets, cover);
    std::vector<std::size_t> copies(datapath.tails.size());
    for (const Register& neuron : datapath.registers) {
        cover(neuron.sum);
        if (neuron.copy) shape.copies = std::max(shape.copies, ++copies[neuron.copy->tail]);
    }
    check_width("weights", shape.weight.fraction);
    for (const std::size_t neuron : datapath.net().outputs) {
        shape.outputs.push_back(datapath.registers[neuron].format);
    }
    for (const Tail& tail : datapath.tails) {
        verilog::check_capacity(tail);
        shape.stacks.push_back({stored_bits(tail), unstored_bits(tail), tail.capacity});
    }
    return shape;
}

Bits widest_weight(const Program& program) {
    Bits widest = 2;
    for (const Row& row : program.rows) {
        const auto* const product = std::get_if<Multiply>(&row);
        if (product == nullptr) continue;
        for (const auto& [lane, code] : product->weights) {
            widest = std::max(widest, 1 + bit_length(code < 0 ? Integer(-code - 1) : code));
        }
    }
    return widest;
}

/// Packs fields into a row, from its lowest bit up.
class RowPacker {
public:
    RowPacker& put(Integer field, Bits width) {
        mpz_fdiv_r_2exp(field.get_mpz_t(), field.get_mpz_t(), width);
        bits |= field << used;
        used += width;
        return *this;
    }

    RowPacker& flags(std::initializer_list<bool> levels) {
        for (const bool level : levels) put(level ? 1 : 0, 1);
        return *this;
    }

    Integer bits;
    Bits used = 0;
};

RowPacker packed(const FoldedShape& shape, const RowLayout& layout, const Row& row, Source ahead) {
    const auto* const product = std::get_if<Multiply>(&row);
    const auto* const store = std::get_if<Store>(&row);
    RowPacker packer;
    packer.put(ahead.index, layout.source)
        .flags({ahead.is_input, product != nullptr, store != nullptr,
                std::holds_alternative<Finish>(row)});
    if (product != nullptr) {
        const Bits head = packer.used;
        for (const auto& [lane, code] : product->weights) {
            packer.used = head + static_cast<Bits>(lane) * shape.weight.width;
            packer.put(code, shape.weight.width);
        }
    }
    if (store == nullptr) return packer;
    packer.put(store->slot, layout.source)
        .put(store->dropped, layout.place)
        .put(store->port, layout.port)
        .flags({store->is_let, store->has_integer_bit, store->checked, store->halts});
    if (shape.stacks.empty()) return packer;
    const auto copies = static_cast<Bits>(shape.copies);
    return packer.put(store->stack, layout.stack)
        .put(store->own, copies)
        .put(store->feeders, copies)
        .put(store->place, layout.place)
        .flags({store->spills, store->fills, store->restarts});
}

FoldedArray assemble(const FoldedShape& shape, const Program& program) {
    const RowLayout layout(shape);
    const Bits bits = static_cast<Bits>(shape.rows) * layout.width;
    if (bits > max_program_bits) {
        throw LimitError(
            "the net needs {} bits of weights, and the folded array's limit is {}; use fewer lanes",
            bits, max_program_bits);
    }
    // A program's first row is fetched in two cycles, and the tick is taken in one more.
    FoldedArray array{.shape = shape,
                      .clocks_per_tick = program.rows.size() - program.loading_rows + 3,
                      .clocks_to_load = program.loading_rows + 2};
    for (std::size_t r = 0; r < program.rows.size(); ++r) {
        const auto* const later = r + read_ahead < program.rows.size()
                                      ? std::get_if<Multiply>(&program.rows[r + read_ahead])
                                      : nullptr;
        array.rows.push_back(
            packed(shape, layout, program.rows[r], later != nullptr ? later->source : Source{})
                .bits);
    }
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
    check("rows", shape.rows, max_rows);
    check("neurons and lets", shape.neurons + shape.lets, max_rows);
    check("neurons for one stack", shape.copies, max_copies);
    for (const Format& format : {shape.value, shape.weight}) {
        check("bits in a value or a weight", std::max(format.width, format.fraction),
              max_folded_bits);
    }
    check("integer bits in a sum", shape.sum_whole_bits, 2 * max_folded_bits);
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

std::size_t pieces(std::uint64_t size, std::uint64_t piece) {
    return (size + piece - 1) / piece;
}

/// rtl/satlin_folded_lanes.sv cuts an operand so, and leaves a narrow third piece to adders.
std::size_t blocks_across(const FoldedShape& shape, const Format& operand) {
    constexpr Bits narrow_bits = 6;
    if (!multiplies_in_pieces(shape)) return pieces(operand.width, block_bits);
    const std::size_t all = pieces(operand.width - 1, block_bits - 1);
    return all > 2 ? pieces(operand.width - 1 - narrow_bits, block_bits - 1) : all;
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

RowLayout::RowLayout(const FoldedShape& shape)
    : address(bits_for(shape.rows - 1)),
      source(bits_for(std::max(shape.neurons + shape.lets, constant_inputs + shape.inputs.size()) -
                      1)),
      place(bits_for(shape.value.fraction + shape.weight.fraction)),
      port(bits_for(shape.outputs.size())),
      stack(bits_for(shape.stacks.size())) {
    width = std::max(packed(shape, *this, Store{}, {}).used,
                     packed(shape, *this, Multiply{{}, {{shape.lanes - 1, 0}}}, {}).used);
}

FoldedArray fold(const Datapath& datapath, std::size_t lanes) {
    FoldedShape shape = outline(datapath, lanes);
    Program program = schedule(datapath, shape);
    const bool was_in_pieces = multiplies_in_pieces(shape);
    shape.weight.width = widest_weight(program);
    if (multiplies_in_pieces(shape) != was_in_pieces) program = schedule(datapath, shape);
    shape.rows = program.rows.size();
    check_width("weights", shape.weight.width);
    check_limits(shape);
    return assemble(shape, program);
}

FoldedArray fold(const Datapath& datapath, const FoldedShape& shape) {
    check_limits(shape);
    const FoldedShape least = outline(datapath, shape.lanes);
    check_same_ports("inputs", least.inputs, shape.inputs);
    check_same_ports("outputs", least.outputs, shape.outputs);
    if (least.stacks != shape.stacks) {
        throw LimitError("the net's stacks differ from the array's in number, digits or cells");
    }
    check_room("neurons", least.neurons, shape.neurons);
    check_room("lets", least.lets, shape.lets);
    check_room("neurons for one stack", least.copies, shape.copies);
    check_room("fraction bits in a value", least.value.fraction, shape.value.fraction);
    check_room("integer bits in a value", whole_bits(least.value), whole_bits(shape.value));
    check_room("fraction bits in a weight", least.weight.fraction, shape.weight.fraction);
    check_room("integer bits in a sum", std::max(least.sum_whole_bits, whole_bits(shape.value)),
               shape.sum_whole_bits);
    const Program program = schedule(datapath, shape);
    check_room("bits in a weight", widest_weight(program), shape.weight.width);
    check_room("rows", program.rows.size(), shape.rows);
    return assemble(shape, program);
}

FoldedNeeds folded_needs(const FoldedShape& shape) {
    const RowLayout layout(shape);
    FoldedNeeds needs{
        shape.lanes * blocks_across(shape, shape.value) * blocks_across(shape, shape.weight),
        ram_blocks(shape.rows, layout.width) +
            ram_blocks(2 * (shape.neurons + shape.lets), shape.value.width + layout.place + 2)};
    for (const FoldedShape::Stack& stack : shape.stacks) {
        needs.ram_blocks += stack.stored_bits == 1 ? ram_blocks(pieces(stack.capacity, 2), 2)
                                                   : ram_blocks(stack.capacity, stack.stored_bits);
    }
    return needs;
}

std::vector<WeightWrite> weight_image(const FoldedArray& array) {
    const RowLayout layout(array.shape);
    std::vector<WeightWrite> image;
    for (Bits part = 0; part * write_bits < layout.width; ++part) {
        for (std::size_t r = 0; r < array.rows.size(); ++r) {
            const Integer rest = array.rows[r] >> (part * write_bits);
            image.push_back({static_cast<std::uint32_t>(part << layout.address | r),
                             static_cast<std::uint16_t>(rest.get_ui())});
        }
    }
    return image;
}

}  // namespace satlin
