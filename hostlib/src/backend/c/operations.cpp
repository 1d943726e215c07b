#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "backend/c/layout.hpp"
#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"

namespace satlin::c {
namespace {

/// With its sign.
Bits shifted_width(const Datapath& datapath, const Addend& operand) {
    return datapath.format(operand.source).width + std::max<Bits>(operand.shift, 0) + 1;
}

Bits widest_operand(const Datapath& datapath, const Sum& let) {
    return std::max(shifted_width(datapath, let.addends.front()),
                    shifted_width(datapath, let.addends.back()));
}

std::string narrow_operation(const Datapath& datapath, const StateLayout& layout, const Sum& let,
                             const Variable& target) {
    const int bits = std::max(widest_operand(datapath, let), let.format.width) > 32 ? 64 : 32;
    const auto operand = [&](const Addend& addend) {
        std::string value = fmt::format("(int{}_t){}", bits, layout[addend.source].text);
        if (addend.shift == 0) return value;
        if (addend.shift > 0)
            return fmt::format("({} * (INT{}_C(1) << {}))", value, bits, addend.shift);
        if (!layout[addend.source].format.is_signed)
            return fmt::format("({} >> {})", value, -addend.shift);
        // C leaves the right shift of a negative number to the compiler.
        return fmt::format("({0} < 0 ? ~(~{0} >> {1}) : {0} >> {1})", value, -addend.shift);
    };
    const std::string left = operand(let.addends.front());
    const std::string right = operand(let.addends.back());
    std::string text;
    if (let.operation == Operation::quotient) {
        text = fmt::format("    if ({} == 0) return s->status = SATLIN_ZERO_DENOMINATOR;\n", right);
    }
    if (let.low_bits == LowBits::checked) {
        text += fmt::format("    if ({} % {} != 0) return s->status = SATLIN_OUT_OF_SPACE;\n", left,
                            right);
    }
    const char sign = let.operation == Operation::product    ? '*'
                      : let.operation == Operation::quotient ? '/'
                                                             : '&';
    const std::string half =
        let.constant == 0 ? "" : fmt::format(" + (INT{}_C(1) << {})", bits, let.constant_shift);
    return text + fmt::format("    const int{}_t {} = {} {} {}{};\n", bits, target.text, left, sign,
                              right, half);
}

std::string operand_declaration(std::string_view name, const Variable& source, Bits shift) {
    if (source.is_wide) {
        return fmt::format("        const satlin_operand {} = {{{}, {:d}, {}}};\n", name,
                           source.array(), source.format.is_signed, std::abs(shift));
    }
    return fmt::format(
        "        const uint32_t {0}_words[] = {{(uint32_t){1}, (uint32_t)((uint64_t){1} >> 32)}};\n"
        "        const satlin_operand {0} = {{{0}_words, 2, {2:d}, {3}}};\n",
        name, source.text, source.format.is_signed, std::abs(shift));
}

std::string wide_operation(const StateLayout& layout, const Sum& let, const Variable& target) {
    const Addend& left = let.addends.front();
    const Addend& right = let.addends.back();
    std::string text = "    {\n" + operand_declaration("left", layout[left.source], left.shift) +
                       operand_declaration("right", layout[right.source], right.shift);
    if (let.operation != Operation::quotient) {
        text +=
            fmt::format("        satlin_{}({}, &left, &right);\n    }}\n",
                        let.operation == Operation::product ? "multiply" : "and", target.array());
        if (let.constant == 0) return text;
        return text + fmt::format("    satlin_add_word({}, 1, 0, 0, 1, {});\n", target.array(),
                                  let.constant_shift);
    }
    return text +
           fmt::format(
               "        const satlin_status outcome = satlin_divide({}, &left, &right, {});\n"
               "        if (outcome {}) return s->status = outcome;\n    }}\n",
               target.array(), target.spare_words / 3,
               let.low_bits == LowBits::checked ? "!= SATLIN_RUNNING"
                                                : "== SATLIN_ZERO_DENOMINATOR");
}

std::string curve_name(const Datapath& datapath, const StateLayout& layout,
                       const CurveTable& table) {
    const std::vector<const CurveTable*> tables = tables_of(datapath);
    return fmt::format("{}_{}{}_", layout.prefix, to_string(table.curve.function),
                       std::ranges::find(tables, &table) - tables.begin());
}

/// The low bits that Horner's rule drops before it adds this power's coefficient.
Bits dropped_before(const CurveTable& table, int power) {
    return table.offset_bits + (power == 0 ? table.guard_bits : 0);
}

/// By segment: each coefficient shifted up to its product's last place, with the half that rounds.
/// A step of Horner's rule is then one multiply-accumulate and one shift.
struct ShiftedTable {
    /// It is level beyond its ends, up to the next power of two if `fills` and that is near.
    ShiftedTable(const CurveTable& table, bool fills) : first(table.first_segment) {
        std::int64_t end = first + table.segments;
        const auto reach =
            static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(std::max(-first, end)));
        if (fills && 4 * reach <= 3 * table.segments) first = -(end = reach);
        for (std::int64_t segment = first; segment < end; ++segment) {
            const std::int64_t own = segment - table.first_segment;
            const bool is_level = own < 0 || own >= table.segments;
            std::vector<std::int64_t>& row = rows.emplace_back(table.degree + 1);
            for (int power = 0; power <= table.degree; ++power) {
                if (!is_level) row[power] = table.coefficient(own, power);
                if (is_level && power == 0) row[0] = table.code(own < 0 ? INT64_MIN : INT64_MAX);
                if (power < table.degree)
                    row[power] = (2 * row[power] + 1) *
                                 (std::int64_t{1} << (dropped_before(table, power) - 1));
            }
            for (std::int64_t t = 0; t < std::int64_t{1} << table.offset_bits; ++t)
                try_at(table, row, t);
        }
    }

    void try_at(const CurveTable& table, const std::vector<std::int64_t>& row, std::int64_t t) {
        std::int64_t value = row.back();
        for (int power = table.degree; power-- > 0;) {
            const std::int64_t product = value * t;
            value = row[power] + product;
            fits = fits && std::max(std::abs(product), std::abs(value)) <= INT32_MAX;
            value >>= dropped_before(table, power);
        }
        overshoots = overshoots || value < 0 || value > std::int64_t{1} << table.fraction;
    }

    std::int64_t first = 0;
    std::vector<std::vector<std::int64_t>> rows;
    /// For every argument: whether all steps fit 32 bits, and whether any result needs the clamp.
    bool fits = true;
    bool overshoots = false;
};

/// The body of a narrow curve's function, or nothing.
std::string shifted_curve(const StateLayout& layout, const CurveTable& table, int argument_word) {
    constexpr std::int64_t most_arguments = 1 << 20;
    // A generic core may have little memory, and the other table is half as large.
    if (layout.options.cpu == Cpu::generic || table.first_segment > 0 || table.offset_bits > 16 ||
        table.segments << table.offset_bits > most_arguments)
        return "";
    // That core clamps to a power of two in one instruction.
    const ShiftedTable shifted(table, layout.options.cpu == Cpu::cortex_m4);
    if (!shifted.fits) return "";
    const unsigned stride = std::bit_ceil<unsigned>(table.degree + 1);
    std::string text = fmt::format("    static const int32_t table[][{}] = {{\n", stride);
    for (const auto& row : shifted.rows)
        text += fmt::format("        {{{}}},\n", fmt::join(row, ", "));
    const std::int64_t length = std::int64_t{1} << table.offset_bits;
    text += fmt::format(R"(    }};
    const int32_t (*middle)[{5}] = table + {2};
    SATLIN_SETTLE(middle);
    const int32_t a = (int32_t){0}, t = a & {1:#x};
    const int32_t *c = middle[a >> {3}];
    SATLIN_SETTLE(c);
    int32_t v = c[{4}];
)",
                        layout.limited("argument", argument_word, shifted.first * length,
                                       (shifted.first + std::ssize(shifted.rows)) * length - 1),
                        length - 1, -shifted.first, table.offset_bits, table.degree, stride);
    for (int power = table.degree; power-- > 0;)
        text +=
            fmt::format("    v = (c[{}] + v * t) >> {};\n", power, dropped_before(table, power));
    return text + fmt::format("    return {};\n",
                              shifted.overshoots
                                  ? layout.limited("v", 32, 0, std::int64_t{1} << table.fraction)
                                  : "v");
}

/// `argument_word` is the size of the integers that it is called on.
std::string curve_function(const Datapath& datapath, const StateLayout& layout,
                           const CurveTable& table, int argument_word) {
    const Bits product_bits = horner_bits(table, 1) + table.offset_bits + 1;
    const int word = std::max(product_bits, horner_bits(table, 0) + 1) > 32 ? 64 : 32;
    const std::string shifted = word == 32 ? shifted_curve(layout, table, argument_word) : "";
    std::string text = fmt::format(
        "// The {} with {} fraction bits, of an argument with {}: a polynomial on each segment.\n"
        "{} int{}_t {}(int{}_t argument) {{\n",
        to_string(table.curve.function), table.fraction, table.argument_bits,
        !shifted.empty() && inlines_curves(datapath, layout.options) ? "SATLIN_INLINE" : "static",
        word, curve_name(datapath, layout, table), argument_word);
    if (!shifted.empty()) return text + shifted + "}\n\n";
    for (int power = 0; power <= table.degree; ++power) {
        const Bits bits = horner_bits(table, power);
        text += fmt::format("    static const int{}_t c{}[] = {{",
                            bits > 32   ? 64
                            : bits > 16 ? 32
                                        : 16,
                            power);
        for (std::int64_t i = 0; i < table.segments; ++i)
            text +=
                fmt::format("{}{},", i % 8 == 0 ? "\n        " : " ", table.coefficient(i, power));
        text += "\n    };\n";
    }
    text += fmt::format(
        R"(    argument = {1} - ({0});
    const size_t segment = (size_t)(argument >> {2});
    const int{3}_t t = (int{3}_t)(argument & {4:#x});
    int{3}_t v = c{5}[segment];
)",
        table.first_argument(),
        layout.limited("argument", argument_word, table.first_argument(), table.last_argument()),
        table.offset_bits, word, (std::int64_t{1} << table.offset_bits) - 1, table.degree);
    for (int power = table.degree; power-- > 0;) {
        const Bits dropped = dropped_before(table, power);
        text += fmt::format(
            "    v = c{}[segment] + {};\n", power,
            product_bits > 64
                ? fmt::format("satlin_rounded_product(v, (uint64_t)t, {})", dropped)
                : fmt::format("((v * t + {}) >> {})", std::int64_t{1} << (dropped - 1), dropped));
    }
    return text + fmt::format("    return {};\n}}\n\n",
                              layout.limited("v", word, 0, std::int64_t{1} << table.fraction));
}

}  // namespace

bool inlines_curves(const Datapath& datapath, const COptions& options) {
    constexpr std::size_t most_lets = 2000;
    return options.cpu == Cpu::cortex_m4 && datapath.lets.size() <= most_lets;
}

std::string curve_functions(const Datapath& datapath, const StateLayout& layout) {
    std::string text;
    for (const CurveTable* table : tables_of(datapath)) {
        Bits widest = 2 + bit_length(table->last_argument() -
                                     std::min<std::int64_t>(table->first_argument(), 0));
        for (const Sum& let : datapath.lets) {
            if (let.table.get() != table) continue;
            widest = std::max(widest, let.format.width - let.format.fraction + kept_fraction(let));
        }
        text += curve_function(datapath, layout, *table, widest > 32 ? 64 : 32);
    }
    return text;
}

std::string result_statements(const Datapath& datapath, const StateLayout& layout,
                              std::size_t let) {
    const Sum& sum = datapath.lets[let];
    const Variable& total = layout.totals[let];
    const Variable& result = layout.lets[let];
    const Bits dropped = total.format.fraction - kept_fraction(sum);
    const bool clamps = sum.operation == Operation::clamp;
    if (result.is_wide) {
        return (clamps ? fmt::format("    satlin_clamp({}, {});\n", total.array(),
                                     total.format.fraction)
                       : "") +
               fmt::format("    satlin_floor_wide({}, {}, {});\n", result.array(), total.array(),
                           dropped);
    }
    std::string value = total.is_wide  ? fmt::format("satlin_floor({}, {})", total.array(), dropped)
                        : dropped == 0 ? total.text
                                       : fmt::format("({} >> {})", total.text, dropped);
    if (sum.table) value = fmt::format("{}({})", curve_name(datapath, layout, *sum.table), value);
    const std::int64_t one = std::int64_t{1} << result.format.fraction;
    if (clamps && !total.is_wide && total.format.width <= 32) {
        value = layout.limited(total.text, 32, 0, one, dropped);
    } else if (clamps) {
        value = layout.limited(value, 64, 0, one);
    }
    return fmt::format("    const int{0}_t {1} = (int{0}_t){2};\n",
                       result.format.width > 31 ? 64 : 32, result.text, value);
}

bool has_wide_operands(const Datapath& datapath, const Sum& let) {
    return !adds_up(let) && widest_operand(datapath, let) > 64;
}

Bits spare_words(const Datapath& datapath, const Sum& let) {
    return let.operation == Operation::quotient ? 3 * (widest_operand(datapath, let) / 32 + 2) : 0;
}

std::string operation_statements(const Datapath& datapath, const StateLayout& layout,
                                 std::size_t let) {
    const Variable& target = layout.totals[let];
    return target.is_wide ? wide_operation(layout, datapath.lets[let], target)
                          : narrow_operation(datapath, layout, datapath.lets[let], target);
}

}  // namespace satlin::c
