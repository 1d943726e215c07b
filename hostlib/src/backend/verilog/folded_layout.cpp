#include "backend/verilog/folded_layout.hpp"

#include <algorithm>

#include "backend/verilog/verilog_sum.hpp"
#include "ir/datapath/operations.hpp"

namespace satlin::folded {
namespace {

using verilog::low_bits;

enum RowKind : std::uint8_t { narrow, wide, product, last };

Bits bits_for(std::uint64_t greatest) {
    return std::max<Bits>(bit_length(greatest), 1);
}

Integer word_of(const std::vector<Field>& fields) {
    Integer word;
    for (auto field = fields.rbegin(); field != fields.rend(); ++field) {
        if (field->is_stored) word = (word << field->width) + low_bits(field->value, field->width);
    }
    return word;
}

Field flag(std::string_view port, bool level, bool is_stored = true) {
    return {port, 1, level ? 1 : 0, is_stored};
}

}  // namespace

bool Multiplier::is_in_pieces() const {
    // Operands of more than four pieces would need more DSP blocks than any iCE40 has.
    return std::max(left, right) > block_bits && std::max(left, right) <= 4 * block_bits;
}

std::size_t Multiplier::dsp_blocks() const {
    const auto across = [&](Bits width) {
        if (!is_in_pieces()) return (width + block_bits - 1) / block_bits;
        // A narrow third piece is left to adders.
        constexpr Bits narrow_bits = 6, step = block_bits - 1;
        const Bits all = (width + step - 2) / step;
        return all > 2 ? (width - narrow_bits + step - 2) / step : all;
    };
    return across(left) * across(right);
}

Bits Memory::address_bits() const {
    return bits_for(std::max<std::size_t>(depth, 1) - 1);
}

Bits Memory::width() const {
    Bits bits = 0;
    for (const Field& field : fields) bits += field.is_stored ? field.width : 0;
    return bits;
}

Layout::Layout(FoldedShape of)
    : shape(std::move(of)),
      point(shape.value.fraction + shape.weight.fraction),
      total_bits(shape.sum_whole_bits + point),
      sum_bits(shape.most_shift > 0 ? std::min(shape.accumulator_bits, total_bits) : total_bits),
      words(2 * shape.neurons + (shape.lets + 1) / 2 * 2),
      address_bits(bits_for(std::max(words - 1, shape.inputs.size()))),
      shift_bits(bits_for(shape.most_shift)),
      place_bits(bits_for(shape.stacks.empty() ? shape.value.fraction : point)),
      port_bits(bits_for(shape.outputs.size())),
      stack_bits(bits_for(shape.stacks.size())),
      curve_bits(bits_for(shape.curves.size())),
      lane{shape.value.width, shape.weight.width} {
    std::int64_t segments = 0;
    for (const auto& [function, reach, fraction] : shape.curves) {
        const CurveTable& table = tables.emplace_back(Curve{function, reach}, fraction);
        degree = std::max(degree, table.degree);
        segments += table.segments;
        segment_bits = bits_for(segments - 1);
        horner.left = std::max(horner.left, horner_bits(table, 1));
        horner.right = std::max(horner.right, table.offset_bits + 1);
        coefficient_bits =
            std::max({coefficient_bits, horner.left + 1, fraction + table.guard_bits + 2});
    }
}

std::vector<Field> Layout::row_fields(const Row& row, int kind, std::size_t source,
                                      Integer weight) const {
    return {{"weight", shape.weight.width, std::move(weight)},
            {"source", address_bits + 1, source},
            {"kind", 2, kind},
            flag("opens", row.opens),
            flag("closes", row.closes),
            flag("stores", row.stores)};
}

std::vector<Field> Layout::weight_fields(Integer weights) const {
    return {
        {"weights", static_cast<Bits>(shape.lanes - 1) * shape.weight.width, std::move(weights)}};
}

std::vector<Field> Layout::store_fields(const Job& job, std::size_t target) const {
    const Bits shift = shift_of(job);
    std::size_t curve = 0;
    for (std::size_t i = 0; i < tables.size() && job.table != nullptr; ++i) {
        const Curve& own = job.table->curve;
        if (shape.curves[i] == FoldedShape::Table{own.function, own.reach, job.table->fraction})
            curve = i + 1;
    }
    const StackMove& move = job.move;
    const bool has_stacks = !shape.stacks.empty();
    const auto copies = static_cast<Bits>(shape.copies);
    return {{"bias", sum_bits, floor(scaled(job.bias, point - shift))},
            {"shift", shift_bits, shift, shape.most_shift > 0},
            {"dropped", place_bits, shape.value.fraction - job.result.fraction},
            flag("clamps", job.clamps),
            {"curve", curve_bits, curve, !tables.empty()},
            {"target", address_bits, target},
            {"port", port_bits, job.port},
            flag("has_integer_bit", job.result.width > job.result.fraction, has_stacks),
            flag("checked", job.checked),
            flag("halts", job.halts),
            {"stack", stack_bits, move.stack, has_stacks},
            {"place", place_bits, point - move.depth, has_stacks},
            {"own", copies, move.own, has_stacks},
            {"feeders", copies, move.feeders, has_stacks},
            flag("spills", move.spills, has_stacks),
            flag("fills", move.fills, has_stacks),
            flag("restarts", move.restarts, has_stacks)};
}

std::array<Memory, 3> Layout::memories() const {
    std::array all{Memory{"rows", shape.rows, row_fields({}, narrow, 0, 0)},
                   Memory{"weights", std::max<std::size_t>(shape.wide_rows, 1), weight_fields(0)},
                   Memory{"stores", std::max<std::size_t>(shape.sums, 1), store_fields({}, 0)}};
    for (std::size_t i = 1; i < all.size(); ++i)
        all[i].first_part = all[i - 1].first_part + all[i - 1].parts();
    for (std::size_t i = 0; i < 2 && shape.uses_spram; ++i) {
        all[i].is_spram = true;
        all[i].depth = std::size_t{1} << word_bits();
    }
    return all;
}

Bits Layout::word_bits() const {
    return bits_for(std::max({shape.rows, shape.wide_rows, shape.sums}) - 1);
}

Memory Layout::table_memory() const {
    return {"coefficients",
            static_cast<std::size_t>(degree + 1) << segment_bits,
            {{"coefficient", coefficient_bits, 0, !tables.empty()}}};
}

std::vector<Integer> Layout::table_words() const {
    std::vector<Integer> all;
    for (int power = degree; power >= 0 && !tables.empty(); --power) {
        for (const CurveTable& table : tables) {
            for (std::int64_t segment = 0; segment < table.segments; ++segment) {
                Integer word = power > table.degree ? 0 : table.coefficient(segment, power);
                if (power == 0) word = (2 * word + 1) << (table.guard_bits - 1);
                all.push_back(low_bits(word, coefficient_bits));
            }
        }
        all.resize(static_cast<std::size_t>(degree - power + 1) << segment_bits);
    }
    return all;
}

Latencies Layout::latencies() const {
    const std::size_t lap = horner.is_in_pieces() ? 3 : 2, laps = degree + 1;
    return {8U + (lane.is_in_pieces() ? 1 : 0) + (shape.most_shift > 0 ? 1 : 0), 2 + laps * lap,
            lap, laps};
}

Bits Layout::shift_of(const Job& job) const {
    return std::min(shape.weight.fraction - job.weight_fraction(shape.value.fraction),
                    shape.most_shift);
}

Integer Layout::weight_code(const Rational& weight, Bits shift) const {
    return -scaled(weight, shape.weight.fraction - shift).get_num();
}

std::array<std::vector<Integer>, 3> Layout::assemble(const Net& net, const Program& program) const {
    // A neuron is read from its even word, and its next value goes to the odd one.
    const std::size_t zero = std::size_t{1} << address_bits;
    std::vector<std::size_t> sources(net.slots());
    for (std::size_t i = 0; i < net.inputs.size(); ++i) sources[i] = zero + i + 1;
    for (std::size_t i = 0; i < net.neurons.size(); ++i)
        sources[net.slot(neuron_signal(i))] = 2 * i;

    std::vector<Integer> rows, weights, stores;
    std::vector<std::vector<Bits>> shifts;
    std::size_t free_word = 2 * shape.neurons;
    for (const std::vector<const Job*>& group : program.groups) {
        shifts.emplace_back();
        for (const Job* job : group) {
            // A tail's digit goes to a word that is loaded afterwards.
            const std::size_t target =
                job->neuron || !job->let ? 2 * job->neuron.value_or(0) + 1 : free_word++;
            if (job->let) sources[*job->let] = target;
            stores.push_back(word_of(store_fields(*job, target)));
            shifts.back().push_back(shift_of(*job));
        }
    }
    for (const Row& row : program.rows) {
        RowKind kind = row.is_last ? last : narrow;
        Integer codes;
        if (row.group && row.operand) {
            const std::vector<const Job*>& group = program.groups[*row.group];
            for (std::size_t i = group.size(); i-- > 0;) {
                const auto found = group[i]->weights.find(*row.operand);
                codes <<= shape.weight.width;
                if (found == group[i]->weights.end()) continue;
                codes +=
                    low_bits(weight_code(found->second, shifts[*row.group][i]), shape.weight.width);
            }
            if (group.size() > 1) kind = wide;
            if (const auto& partner = group.front()->partner)
                std::tie(kind, codes) = std::pair(product, sources[*partner]);
        }
        if (kind == wide) weights.push_back(word_of(weight_fields(codes >> shape.weight.width)));
        rows.push_back(
            word_of(row_fields(row, kind, row.operand ? sources[*row.operand] : zero, codes)));
    }
    return {std::move(rows), std::move(weights), std::move(stores)};
}

}  // namespace satlin::folded
