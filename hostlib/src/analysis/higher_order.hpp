#pragma once

// Exact plans for nets with products, quotients or AND. docs/higher-order.md has the methods.

#include "analysis/value_set.hpp"
#include "satlin/precision/plan.hpp"

namespace satlin {

/// The fraction bits at which a higher-order net's neurons are capped, unless cells are given.
inline constexpr Bits default_capped_bits = 256;

/// The first signal that is known not to be exact in binary: one with such a weight, or a quotient
/// that short seeded runs show to repeat.
std::optional<Signal> first_inexact(const Net& net, const Range& input_range = {});

/// The ticks in which no neuron of an exact higher-order plan can outgrow its width, by counting
/// places. A run may last longer.
std::uint64_t ticks_that_fit(const Plan& plan);

/// An exact plan whose widths are still to be filled in. Throws UnmetError unless the net is
/// dyadic.
Plan unsized_plan(Net net, const Range& input_range);

namespace higher_order {

/// The values of every signal, by slot.
using Sets = std::vector<ValueSet>;

/// Sizes the neurons, clamps and quotients by counting their fraction bits.
Plan exact_plan(const Net& net, const Budget& budget);
/// Sizes the quotients of a plan whose neurons are all cut to `bits`.
void size_truncated_quotients(Plan& plan, Bits bits);

/// Records whether each quotient of an exact plan is proved exact in binary, and whether it may
/// fault.
void classify_quotients(Plan& plan, const Sets& sets, const Budget& budget);
bool has_unproved_quotient(const Plan& plan);

}  // namespace higher_order
}  // namespace satlin
