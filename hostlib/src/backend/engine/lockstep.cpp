#include "satlin/engine/exact.hpp"

#include <algorithm>

#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// A plan has these limits, and the exact net has not.
bool is_at_limit(Status status) {
    return status == Status::out_of_space || status == Status::past_horizon;
}

constexpr std::size_t longest_number = 60;

/// A stack's value can have thousands of digits, which would bury the message.
std::string shortened(const Rational& value) {
    const std::string text = value.get_str();
    return text.size() <= longest_number ? text : fmt::format("about {}", value.get_d());
}

/// The weight of the highest bit of a value that is not 0.
Bits highest_bit(const Rational& value) {
    const Bits guess = bit_length(value.get_num()) - bit_length(value.get_den());
    return scaled(abs(value), -guess) >= 1 ? guess : guess - 1;
}

}  // namespace

std::string describe(const Difference& difference, const Net& net) {
    if (!difference.neuron) {
        return fmt::format("tick {}: the status is {}, but should be {}", difference.tick,
                           to_string(difference.status), to_string(difference.expected_status));
    }
    std::string text = fmt::format("tick {}: neuron '{}' is {}, but should be {}", difference.tick,
                                   net.neurons.at(*difference.neuron).name,
                                   shortened(difference.value), shortened(difference.expected));
    if (std::max(difference.value.get_str().size(), difference.expected.get_str().size()) >
        longest_number) {
        text += fmt::format("; the gap is of the order of 2^{}",
                            highest_bit(difference.value - difference.expected));
    }
    return text;
}

LockstepEngine::LockstepEngine(std::unique_ptr<Engine> engine, std::unique_ptr<Engine> reference)
    : engine_(std::move(engine)), reference_(std::move(reference)) {
    compare();
}

void LockstepEngine::reset() {
    engine_->reset();
    reference_->reset();
    difference_.reset();
    compare();
}

void LockstepEngine::set_inputs(std::span<const Rational> inputs) {
    engine_->set_inputs(inputs);
    reference_->set_inputs(inputs);
}

Status LockstepEngine::run(std::uint64_t count) {
    for (; count > 0 && status() == Status::running; --count) {
        if (!is_at_limit(engine_->run(1))) reference_->run(1);
        compare();
    }
    return status();
}

void LockstepEngine::compare() {
    const State values = engine_->state();
    const State expected = reference_->state();
    if (values.size() != expected.size()) {
        throw InputError("a net of {} neurons cannot be compared with one of {}", values.size(),
                         expected.size());
    }
    const Status status = engine_->status();
    const Status expected_status = reference_->status();
    const auto [value, wanted] = std::ranges::mismatch(values, expected);
    if (value != values.end() && !is_at_limit(expected_status)) {
        difference_ = {ticks(), value - values.begin(), *value, *wanted, status, expected_status};
    } else if (status != expected_status && !is_at_limit(status)) {
        difference_ = {ticks(), std::nullopt, 0, 0, status, expected_status};
    }
}

}  // namespace satlin
