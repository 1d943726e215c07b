#include "backend/verilog/verilog_sum.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "ir/datapath/operations.hpp"

namespace satlin::verilog {
namespace {

constexpr std::size_t line_columns = 88;
constexpr std::size_t group_size = 16;
constexpr std::string_view new_line = "\n        ";
/// Verilator refuses a literal of more than 65,536 bits.
constexpr Bits literal_bits = 4096;
/// Verilator multiplies no wider signed numbers, so wider products are written as unsigned. Narrow
/// ones stay signed, since synthesis then finds a smaller multiplier.
constexpr Bits signed_product_bits = 512;

/// Hex literals, with no more bits than the value needs.
std::string long_literal(const Integer& value) {
    const std::string hex = value.get_str(16);
    constexpr std::size_t chunk = literal_bits / 4;
    std::vector<std::string> parts;
    for (std::size_t at = 0, size = (hex.size() - 1) % chunk + 1; at < hex.size(); size = chunk) {
        const Bits bits = at == 0 ? bit_length(Integer(hex.substr(0, size), 16)) : literal_bits;
        parts.push_back(fmt::format("{}'h{}", std::max<Bits>(bits, 1), hex.substr(at, size)));
        at += size;
    }
    return parts.size() == 1 ? parts[0] : fmt::format("{{{}}}", wrapped(parts, ","));
}

std::string shifted(const std::string& operand, Bits shift) {
    return shift == 0 ? operand : fmt::format("({} << {})", operand, shift);
}

/// The addends of a sum, by sign.
class Addends {
public:
    explicit Addends(Bits width) : width_(width) {}

    void add_constant(const Integer& value, Bits shift) {
        if (const Integer kept = magnitude(value, shift); kept != 0) {
            side(value).push_back(constant(kept, width_, shift));
        }
    }

    void add_product(const std::string& source, const Format& format, const Addend& addend) {
        const Integer factor = magnitude(addend.multiplier, addend.shift);
        if (factor == 0) return;
        const std::string operand = format.is_signed
                                        ? fmt::format("{}'($signed({}))", width_, source)
                                        : fmt::format("{}'({})", width_, source);
        if (format.width == 1 && !format.is_signed && factor != 1) {
            side(addend.multiplier)
                .push_back(fmt::format("({} ? {} : {})", source,
                                       constant(factor, width_, addend.shift),
                                       constant(0, width_)));
        } else if (!add_shifts(operand, factor, addend)) {
            const std::string product = fmt::format("({} * {})", operand, constant(factor, width_));
            side(addend.multiplier).push_back(shifted(product, addend.shift));
        }
    }

    std::string expression() && {
        const std::size_t count = subtracted_.size();
        std::string text = joined(std::move(added_), " +", constant(0, width_));
        if (count == 0) return text;
        const std::string rest = joined(std::move(subtracted_), " +", "");
        const bool fits = text.size() + rest.size() <= line_columns;
        return fmt::format("{}{}- {}", text, fits ? " " : new_line,
                           count == 1 ? rest : "(" + rest + ")");
    }

private:
    std::vector<std::string>& side(const Integer& sign) { return sign < 0 ? subtracted_ : added_; }

    /// The part of |value| that is still within the sum after the shift.
    Integer magnitude(const Integer& value, Bits shift) const {
        return low_bits(abs(value), std::max<Bits>(width_ - shift, 0));
    }

    /// Multiplies by the factor's canonical signed digits, if they are few. That takes the fewest
    /// adders, and Verilator's wide multiplication is far slower than its wide addition.
    bool add_shifts(const std::string& operand, const Integer& factor, const Addend& addend) {
        const Integer triple = 3 * factor;
        const Integer digits = (triple ^ factor) >> 1;
        const Bits most = std::clamp<Bits>(width_ / 8, 4, 64);
        if (static_cast<Bits>(mpz_popcount(digits.get_mpz_t())) > most) return false;
        const auto end = static_cast<mp_bitcnt_t>(width_ - addend.shift);
        for (auto bit = mpz_scan1(digits.get_mpz_t(), 0); bit < end;
             bit = mpz_scan1(digits.get_mpz_t(), bit + 1)) {
            const int sign = mpz_tstbit(triple.get_mpz_t(), bit + 1) != 0 ? 1 : -1;
            side(sign * sgn(addend.multiplier)).push_back(shifted(operand, addend.shift + bit));
        }
        return true;
    }

    Bits width_;
    std::vector<std::string> added_;
    std::vector<std::string> subtracted_;
};

std::string cover_expression(const Cover& cover,
                             const std::function<std::string(const StateBit&)>& name_of) {
    std::vector<std::string> products;
    for (const std::vector<Literal>& product : cover.products) {
        std::vector<std::string> literals;
        literals.reserve(product.size());
        for (const auto& [bit, level] : product)
            literals.push_back((level ? "" : "~") + name_of(bit));
        const std::string text = joined(std::move(literals), " &", "1'b1");
        products.push_back(product.size() > 1 && cover.products.size() > 1 ? "(" + text + ")"
                                                                           : text);
    }
    const std::string text = joined(std::move(products), " |", "1'b0");
    return cover.inverted ? "~(" + text + ")" : text;
}

}  // namespace

Integer low_bits(Integer value, Bits width) {
    mpz_fdiv_r_2exp(value.get_mpz_t(), value.get_mpz_t(), width);
    return value;
}

std::string constant(const Integer& value, Bits width, Bits shift) {
    if (width <= 64) return fmt::format("{}'d{}", width, Integer(value << shift).get_str());
    const Bits zeros = value == 0 ? 0 : lowest_bit(value);
    return shifted(fmt::format("{}'({})", width, long_literal(value >> zeros)), shift + zeros);
}

std::string operand_expression(const std::string& name, const Format& format, Bits shift,
                               Bits width) {
    std::string value = format.is_signed ? fmt::format("$signed({})", name) : name;
    if (shift < 0) value = fmt::format("{} >>> {}", value, -shift);
    return fmt::format("$signed({})",
                       shifted(fmt::format("{}'({})", width, value), std::max<Bits>(shift, 0)));
}

std::string sum_expression(const Datapath& datapath, const Sum& sum,
                           const std::function<std::string(Signal)>& name_of) {
    if (!adds_up(sum)) {
        const Bits width = sum.format.width;
        const auto operand = [&](const Addend& addend) {
            const std::string text = operand_expression(
                name_of(addend.source), datapath.format(addend.source), addend.shift, width);
            return width > signed_product_bits ? "$unsigned(" + text + ")" : text;
        };
        const std::string half =
            sum.constant == 0
                ? ""
                : fmt::format(" + $signed({})", constant(1, width, sum.constant_shift));
        return fmt::format("{}{} {} {}{}", new_line, operand(sum.addends.front()),
                           sum.operation == Operation::product ? '*' : '&',
                           operand(sum.addends.back()), half);
    }
    Addends addends(sum.format.width);
    for (const Addend& addend : sum.addends) {
        addends.add_product(name_of(addend.source), datapath.format(addend.source), addend);
    }
    addends.add_constant(sum.constant, sum.constant_shift);
    return std::string(new_line) + std::move(addends).expression();
}

std::string logic_expression(const SumLogic& logic,
                             const std::function<std::string(const StateBit&)>& name_of) {
    const auto is_zero = [](const Cover& cover) {
        return cover.products.empty() && !cover.inverted;
    };
    std::vector<std::string> parts;
    for (auto bit = logic.rbegin(); bit != logic.rend();) {
        const auto zeros = std::find_if_not(bit, logic.rend(), is_zero) - bit;
        parts.push_back(zeros > 0 ? constant(0, zeros) : cover_expression(*bit, name_of));
        bit += std::max<Bits>(zeros, 1);
    }
    return fmt::format("{}{{{}}}", new_line, wrapped(parts, ","));
}

std::string wrapped(std::span<const std::string> parts, std::string_view separator) {
    std::string text;
    std::size_t column = 0;
    for (const std::string& part : parts) {
        if (!text.empty()) {
            const bool fits = column + part.size() <= line_columns;
            text += fmt::format("{}{}", separator, fits ? " " : new_line);
            column = fits ? column + separator.size() + 1 : 0;
        }
        text += part;
        column += part.size();
    }
    return text;
}

std::string joined(std::vector<std::string> parts, std::string_view separator,
                   std::string_view none) {
    if (parts.empty()) return std::string(none);
    while (parts.size() > group_size) {
        std::vector<std::string> groups;
        for (std::size_t at = 0; at < parts.size(); at += group_size) {
            const auto group =
                std::span(parts).subspan(at, std::min(group_size, parts.size() - at));
            groups.push_back("(" + wrapped(group, separator) + ")");
        }
        parts = std::move(groups);
    }
    return wrapped(parts, separator);
}

}  // namespace satlin::verilog
