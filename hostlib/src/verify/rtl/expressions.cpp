#include "verify/rtl/expressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"

namespace satlin::checking {
namespace {

constexpr std::size_t terms_in_brackets = 16;

/// The places of a positive number's non-adjacent form, each with whether it counts as negative.
std::vector<std::pair<Bits, bool>> signed_bits(Integer rest) {
    std::vector<std::pair<Bits, bool>> places;
    for (Bits place = 0; rest != 0; ++place, rest >>= 1) {
        if ((rest & 1) == 0) continue;
        places.emplace_back(place, (rest & 3) == 3);
        rest += places.back().second ? 1 : -1;
    }
    return places;
}

std::string total(std::span<const std::string> terms) {
    if (terms.size() <= terms_in_brackets)
        return fmt::format("({})",
                           terms.empty() ? "1'b0" : fmt::format("{}", fmt::join(terms, " + ")));
    std::vector<std::string> brackets;
    for (; !terms.empty(); terms = terms.subspan(std::min(terms.size(), terms_in_brackets))) {
        brackets.push_back(total(terms.first(std::min(terms.size(), terms_in_brackets))));
    }
    return total(brackets);
}

/// Signed, shifted, and wide enough for the result.
struct Operands {
    Operands(const Datapath& datapath, const Sum& let) : width(let.format.width) {
        for (const auto& [source, multiplier, shift] : let.addends) {
            width = std::max(width, datapath.format(source).width + std::max<Bits>(shift, 0) + 1);
        }
        const auto text = [&](const Addend& addend) {
            return fmt::format("($signed({}'({}({}))) {} {})", width,
                               datapath.format(addend.source).is_signed ? "$signed" : "",
                               wire_of(addend.source), addend.shift < 0 ? ">>>" : "<<<",
                               std::abs(addend.shift));
        };
        left = text(let.addends.front());
        right = text(let.addends.back());
    }

    Bits width;
    std::string left, right;
};

std::string clamped(const std::string& value, const Format& format, Bits fraction) {
    return fmt::format("{0}[{1}] ? 0 : ({0} >> {2}) != 0 ? {3} : {0} >> {4}", value,
                       format.width - 1, format.fraction,
                       literal(Integer(1) << fraction, fraction + 1), format.fraction - fraction);
}

/// The rule of CurveTable. Returns the format of NAME_v0, which is yet to be clamped.
Format add_horner_wires(std::string& text, const Sum& let, const std::string& name) {
    const CurveTable& table = *let.table;
    const Bits width = std::max(horner_bits(table, 0), table.fraction + 2);
    const Bits wide = width + table.offset_bits + table.guard_bits;
    const Bits below = let.format.fraction - table.argument_bits;
    const Bits place = 2 + std::max(bit_length(std::abs(table.first_segment) + table.segments),
                                    let.format.width - below - table.offset_bits - 1);
    text += fmt::format(R"(wire [{1}-1:0] {0}_whole = $signed({0}_total[{2}:{3}+{4}]);
wire [{1}-1:0] {0}_place = {0}_whole - {5};
wire {0}_before = {0}_place[{1}-1], {0}_past = {0}_place >= {1}'d{6};
wire [{4}-1:0] {0}_offset = {0}_before ? 0 : {0}_past ? -1 : {0}_total >> {3};
wire [{7}-1:0] {0}_segment = {0}_before ? 0 : {0}_past ? {6} - 1 : {0}_place;
reg [{8}-1:0] {0}_terms;
always @* case ({0}_segment)
)",
                        name, place, let.format.width - 1, below, table.offset_bits,
                        literal(table.first_segment, place), table.segments,
                        bit_length(table.segments - 1), (table.degree + 1) * width);
    for (std::int64_t segment = 0; segment < table.segments; ++segment) {
        std::vector<std::string> terms;
        for (int power = table.degree; power >= 0; --power)
            terms.push_back(literal(table.coefficient(segment, power), width));
        text += fmt::format("  {}: {}_terms = {{{}}};\n", segment, name, fmt::join(terms, ", "));
    }
    text += fmt::format(
        "  default: {0}_terms = 0;\nendcase\nwire [{1}-1:0] {0}_v{2} = {0}_terms >> {2} * {1};\n",
        name, width, table.degree);
    for (int power = table.degree; power-- > 0;) {
        const Bits dropped = table.offset_bits + (power == 0 ? table.guard_bits : 0);
        text += fmt::format(
            R"(wire [{1}-1:0] {0}_times{2} = {1}'($signed({0}_v{3})) * $signed({1}'({0}_offset));
wire [{1}-1:0] {0}_near{2} = {0}_times{2} + {4};
wire [{5}-1:0] {0}_v{2} = {0}_terms[{2} * {5} +: {5}] + {0}_near{2}[{6} +: {5}];
)",
            name, wide, power, power + 1, literal(Integer(1) << (dropped - 1), wide), width,
            dropped);
    }
    return {width, table.fraction, true};
}

}  // namespace

std::string result_wires(const Sum& let, const std::string& name) {
    std::string text;
    std::string value =
        fmt::format("{}_total >> {}", name, let.format.fraction - let.result.fraction);
    if (let.operation == Operation::clamp)
        value = clamped(name + "_total", let.format, let.result.fraction);
    if (let.table)
        value = clamped(name + "_v0", add_horner_wires(text, let, name), let.result.fraction);
    return text + fmt::format("wire [{}:0] {} = {};\n", let.result.width - 1, name, value);
}

std::string literal(const Integer& value, Bits width) {
    return fmt::format("{}'h{}", width, Integer(value & ((Integer(1) << width) - 1)).get_str(16));
}

std::string either(const std::vector<std::string>& terms) {
    return terms.empty() ? "1'b0" : fmt::format("{}", fmt::join(terms, " | "));
}

std::string wire_of(Signal signal) {
    constexpr std::array kinds{"input", "register", "let"};
    return fmt::format("{}_{}", kinds.at(static_cast<std::size_t>(signal.kind)), signal.index);
}

std::string quotient_wires(const Datapath& datapath, const Sum& let, const std::string& name) {
    const auto [width, left, right] = Operands(datapath, let);
    std::string text = fmt::format(R"(wire [{1}-1:0] {0}_top = {2} < 0 ? -{2} : {2};
wire [{1}-1:0] {0}_bottom = {3} < 0 ? -{3} : {3};
wire [{1}-1:0] {0}_digits, {0}_rest{1};
assign {0}_rest{1} = 0;
)",
                                   name, width, left, right);
    for (Bits place = width; place-- > 0;) {
        text += fmt::format(R"(wire [{1}:0] {0}_tried{2} = {{{0}_rest{3}, {0}_top[{2}]}};
assign {0}_digits[{2}] = {0}_tried{2} >= {0}_bottom;
wire [{1}-1:0] {0}_rest{2} = {0}_digits[{2}] ? {0}_tried{2} - {0}_bottom : {0}_tried{2};
)",
                            name, width, place, place + 1);
    }
    return text +
           fmt::format("wire [{1}-1:0] {0} = ({2} < 0) != ({3} < 0) ? -{0}_digits : {0}_digits;\n",
                       name, let.format.width, left, right);
}

std::string sum_text(const Datapath& datapath, const Sum& sum) {
    if (!adds_up(sum)) {
        const auto [width, left, right] = Operands(datapath, sum);
        return left + (sum.operation == Operation::product ? " * " : " & ") + right +
               (sum.constant == 0
                    ? ""
                    : fmt::format(" + $signed({})",
                                  literal(sum.constant << sum.constant_shift, width)));
    }
    const Bits width = sum.format.width;
    std::vector<std::string> added;
    std::vector<std::string> subtracted;
    const auto add = [&](bool is_negative, const std::string& term, Bits shift) {
        if (shift < width)
            (is_negative ? subtracted : added).push_back(fmt::format("({} << {})", term, shift));
    };
    for (const auto& [source, multiplier, shift] : sum.addends) {
        const Format& format = datapath.format(source);
        const std::string value =
            fmt::format("{}'({}({}))", width, format.is_signed ? "$signed" : "", wire_of(source));
        const std::string factor = literal(abs(multiplier), width);
        const auto places = signed_bits(abs(multiplier));
        if (format.width == 1 && !format.is_signed) {
            add(multiplier < 0, fmt::format("({} ? {} : 1'b0)", wire_of(source), factor), shift);
        } else if (std::ssize(places) > std::clamp<Bits>(width / 8, 4, 64)) {
            add(multiplier < 0, fmt::format("({} * {})", value, factor), shift);
        } else {
            for (const auto& [place, is_negative] : places)
                add(is_negative != (multiplier < 0), value, shift + place);
        }
    }
    if (sum.constant != 0)
        add(sum.constant < 0, literal(abs(sum.constant), width), sum.constant_shift);
    return total(added) + " - " + total(subtracted);
}

}  // namespace satlin::checking
