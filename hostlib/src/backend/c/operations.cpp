#include <fmt/core.h>

#include "backend/c/layout.hpp"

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
    return text +
           fmt::format("    const int{}_t {} = {} {} {};\n", bits, target.text, left, sign, right);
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
        return text + fmt::format("        satlin_{}({}, &left, &right);\n    }}\n",
                                  let.operation == Operation::product ? "multiply" : "and",
                                  target.array());
    }
    return text +
           fmt::format(
               "        const satlin_status outcome = satlin_divide({}, &left, &right, {});\n"
               "        if (outcome {}) return s->status = outcome;\n    }}\n",
               target.array(), target.spare_words / 3,
               let.low_bits == LowBits::checked ? "!= SATLIN_RUNNING"
                                                : "== SATLIN_ZERO_DENOMINATOR");
}

}  // namespace

bool has_wide_operands(const Datapath& datapath, const Sum& let) {
    return let.operation != Operation::sum && widest_operand(datapath, let) > 64;
}

Bits spare_words(const Datapath& datapath, const Sum& let) {
    return let.operation == Operation::quotient ? 3 * (widest_operand(datapath, let) / 32 + 2) : 0;
}

std::string operation_statements(const Datapath& datapath, const StateLayout& layout,
                                 std::size_t let) {
    const Variable& target = layout.lets[let];
    return target.is_wide ? wide_operation(layout, datapath.lets[let], target)
                          : narrow_operation(datapath, layout, datapath.lets[let], target);
}

}  // namespace satlin::c
