#pragma once

#include "analysis/value_set.hpp"
#include "satlin/precision/plan.hpp"

/// Plans for nets with products, quotients or AND. docs/higher-order.md has the methods.
namespace satlin::higher_order {

/// By slot.
using Sets = std::vector<ValueSet>;

/// What `make_plan` does with such a net.
Plan make_plan(const Net& net, const Budget& budget);

/// Sizes the neurons and quotients of a dyadic net by counting their bits.
void size_exactly(Plan& plan, const Sets& sets, const Budget& budget);
/// Sizes the quotients of a plan whose neurons are all cut to `bits`.
void size_truncated_quotients(Plan& plan, Bits bits);

/// By let: whether it is a quotient whose denominator is proved to be zero or a power of two.
std::vector<bool> divides_by_single_bits(const Net& net, const Sets& sets);

struct RepeatingQuotient {
    std::size_t let;
    std::uint64_t tick;
    Rational value;
};

/// Looks in short seeded runs of a dyadic net for a quotient that is not exact in binary.
std::optional<RepeatingQuotient> find_repeating_quotient(const Net& net, const Range& input_range);

}  // namespace satlin::higher_order
