#include "verify/symbolic/sums.hpp"

#include <algorithm>

#include "ir/curve.hpp"
#include "ir/datapath/operations.hpp"
#include "ir/input_grid.hpp"
#include "verify/datapath/read_back.hpp"

namespace satlin::symbolic {
namespace {

Integer power_of_two(Bits exponent) {
    return Integer(1) << exponent;
}

/// A signed word divided by 2^count, and rounded down.
Word cut(const Word& word, Bits count) {
    return slice(word, count, std::max<Bits>(std::ssize(word) - count, 1));
}

/// The offset is less than a segment, so no step of Horner's rule adds more than its coefficient.
Integer horner_bound(const CurveTable& table, int power) {
    Integer most;
    for (std::int64_t segment = 0; segment < table.segments; ++segment) {
        Integer size;
        for (int k = table.degree; k >= power; --k) {
            if (k == 0) size = (size >> table.guard_bits) + 1;
            size += std::abs(table.coefficient(segment, k));
        }
        most = std::max(most, size);
    }
    return most;
}

class SymbolicTick {
public:
    SymbolicTick(Algebra& algebra, const Datapath& datapath, Rounding rounding)
        : algebra_(algebra), datapath_(datapath), net_(datapath.net()), rounding_(rounding) {}

    std::vector<Word> sums(const std::vector<Word>& inputs, const std::vector<Word>& registers) && {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
            const auto [first, last] = input_grid(net_.inputs[i], datapath_.plan->input_range);
            add_signal(with_zero_sign(inputs[i]), Bounds{first, last});
        }
        for (std::size_t i = 0; i < registers.size(); ++i) {
            add_signal(with_zero_sign(registers[i]),
                       Bounds{0, power_of_two(datapath_.registers[i].format.fraction)});
        }
        for (std::size_t i = 0; i < datapath_.lets.size(); ++i) add_let(i);
        std::vector<Word> all;
        all.reserve(datapath_.registers.size());
        for (const Register& neuron : datapath_.registers) all.push_back(total(neuron.sum));
        // The products are promised last, so that a sum of one addend keeps its own bounds.
        for (Exact& product : products_) algebra_.promise(std::move(product));
        return all;
    }

private:
    /// A folded array holds each value negated.
    void add_signal(const Word& word, const std::optional<Bounds>& bounds) {
        Exact& value = signals_.emplace_back(algebra_.value(word));
        if (bounds) value.bounds = value.bounds & *bounds;
        algebra_.promise(value * Exact::of(-1));
    }

    Word total(const Sum& sum, const std::optional<Bounds>& bounds = {}) {
        const auto operand = [&](const Addend& addend) {
            return signals_[net_.slot(addend.source)] *
                   Exact::of(addend.multiplier << addend.shift);
        };
        Exact exact = Exact::of(sum.constant << sum.constant_shift);
        if (sum.operation == Operation::product) {
            exact +=
                products_.emplace_back(operand(sum.addends.front()) * operand(sum.addends.back()));
        } else if (adds_up(sum)) {
            for (const Addend& addend : sum.addends) {
                Exact term = operand(addend);
                exact += term;
                if (rounding_ == Rounding::carries_in) products_.push_back(std::move(term));
            }
        } else {
            throw checking::Gap("it has a quotient or an AND");
        }
        const auto [width, fraction, is_signed] = sum.format;
        const Integer top = power_of_two(width - (is_signed ? 1 : 0));
        exact.bounds = exact.bounds & Bounds{is_signed ? Integer(-top) : Integer(0), top - 1};
        if (bounds) exact.bounds = exact.bounds & *bounds;
        const Word word = slice(algebra_.promise(std::move(exact)), 0, width);
        return is_signed ? word : with_zero_sign(word);
    }

    void add_let(std::size_t index) {
        const Sum& let = datapath_.lets[index];
        const Bits dropped = let.format.fraction - let.result.fraction;
        const Bounds unit{0, power_of_two(let.result.fraction)};
        if (let.table) {
            const Word argument = cut(total(let), let.format.fraction - let.table->argument_bits);
            add_signal(with_zero_sign(curve(*let.table, argument)), unit);
        } else if (let.operation == Operation::clamp) {
            add_signal(with_zero_sign(
                           clamped(algebra_, total(let), let.format.fraction, let.result.fraction)),
                       unit);
        } else if (is_at_most_one(datapath_, let_signal(index))) {
            add_signal(cut(total(let, Bounds{0, ((unit.most + 1) << dropped) - 1}), dropped), unit);
        } else {
            const Word word = slice(total(let), dropped, let.result.width);
            add_signal(let.result.is_signed ? word : with_zero_sign(word), {});
        }
    }

    /// The same arithmetic as CurveTable::code, on symbolic bits.
    Word curve(const CurveTable& table, const Word& argument) {
        const Bits index_bits = std::max<Bits>(bit_length(table.segments - 1), 1);
        const Word whole = cut(argument, table.offset_bits);
        const Bits width =
            std::max<Bits>(std::ssize(whole), bit_length(table.first_segment)) + index_bits + 2;
        const Word place =
            algebra_.ripple(slice(whole, 0, width), word_of(-table.first_segment, width));
        const Bit is_past = algebra_.invert(algebra_.less(place, word_of(table.segments, width)));
        const auto within = [&](const Word& inside, const Integer& last) {
            return algebra_.choose(
                place.back(), Word(inside.size()),
                algebra_.choose(is_past, word_of(last, std::ssize(inside)), inside));
        };
        const Word segment = within(slice(place, 0, index_bits), table.segments - 1);
        const Exact offset =
            algebra_.value(with_zero_sign(within(slice(argument, 0, table.offset_bits), -1)));
        const auto coefficient = [&](int power) {
            constexpr Bits stored = 64;
            return algebra_.value(algebra_.look_up(segment, stored, [&](std::uint64_t row) {
                return word_of(table.coefficient(static_cast<std::int64_t>(row), power), stored);
            }));
        };
        Exact value = coefficient(table.degree);
        Word word;
        for (int power = table.degree; power-- > 0; value = algebra_.value(word))
            word = horner_step(table, power, coefficient(power), value * offset);
        return clamped(algebra_, word, table.fraction, table.fraction);
    }

    Word horner_step(const CurveTable& table, int power, Exact sum, Exact product) {
        const Bits guard = power == 0 ? table.guard_bits : 0;
        const Bits dropped = table.offset_bits + guard;
        // The rounded sum is the total's bits from `below` on.
        Bits below = 0;
        if (rounding_ == Rounding::adds_half) {
            product += Exact::of(power_of_two(dropped - 1));
        } else {
            below = guard + 1;
            sum = sum * Exact::of(power_of_two(below));
            sum += Exact::of(power_of_two(guard));
        }
        sum += algebra_.value(cut(algebra_.promise(std::move(product)), dropped - below));
        const Integer most = horner_bound(table, power);
        sum.bounds = sum.bounds & Bounds{-most << below, ((most + 1) << below) - 1};
        return cut(algebra_.promise(std::move(sum)), below);
    }

    Algebra& algebra_;
    const Datapath& datapath_;
    const Net& net_;
    Rounding rounding_;
    /// By the net's slots.
    std::vector<Exact> signals_;
    /// The products that a multiplier may hold by themselves.
    std::vector<Exact> products_;
};

}  // namespace

std::vector<Word> register_sums(Algebra& algebra, const Datapath& datapath,
                                const std::vector<Word>& inputs, const std::vector<Word>& registers,
                                Rounding rounding) {
    return SymbolicTick(algebra, datapath, rounding).sums(inputs, registers);
}

Bit reaches_one(Algebra& algebra, const Word& total, Bits fraction) {
    return algebra.choose(total.back(), low, algebra.any(cut(total, fraction)));
}

Word clamped(Algebra& algebra, const Word& total, Bits fraction, Bits kept) {
    const Word below_one = with_zero_sign(slice(total, fraction - kept, kept));
    return algebra.choose(total.back(), Word(kept + 1),
                          algebra.choose(reaches_one(algebra, total, fraction),
                                         word_of(power_of_two(kept), kept + 1), below_one));
}

}  // namespace satlin::symbolic
