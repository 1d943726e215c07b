#include "check/rtl/expressions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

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

}  // namespace

std::string literal(Integer value, Bits width) {
    mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), width);
    return fmt::format("{}'h{}", width, value.get_str(16));
}

std::string either(const std::vector<std::string>& terms) {
    return terms.empty() ? "1'b0" : fmt::format("{}", fmt::join(terms, " | "));
}

std::string wire_of(Signal signal) {
    constexpr std::array kinds{"input", "register", "let"};
    return fmt::format("{}_{}", kinds.at(static_cast<std::size_t>(signal.kind)), signal.index);
}

std::pair<std::string, std::string> operand_texts(const Datapath& datapath, const Sum& let) {
    Bits width = let.format.width;
    for (const Addend& addend : let.addends) {
        width = std::max(
            width, datapath.format(addend.source).width + std::max<Bits>(addend.shift, 0) + 1);
    }
    const auto text = [&](const Addend& addend) {
        return fmt::format("($signed({}'({}({}))) {} {})", width,
                           datapath.format(addend.source).is_signed ? "$signed" : "",
                           wire_of(addend.source), addend.shift < 0 ? ">>>" : "<<<",
                           std::abs(addend.shift));
    };
    return {text(let.addends.front()), text(let.addends.back())};
}

std::string sum_text(const Datapath& datapath, const Sum& sum) {
    if (sum.operation != Operation::sum) {
        const auto [left, right] = operand_texts(datapath, sum);
        return left +
               (sum.operation == Operation::product    ? " * "
                : sum.operation == Operation::quotient ? " / "
                                                       : " & ") +
               right;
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
