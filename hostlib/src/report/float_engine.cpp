#include "report/float_engine.hpp"

#include <algorithm>
#include <cmath>

#include "satlin/support/error.hpp"

namespace satlin::page {

FloatEngine::FloatEngine(error_bounds::FloatGraph graph, std::vector<Rounding> rounding)
    : graph_(std::move(graph)), rounding_(std::move(rounding)), values_(graph_.initial_values()) {
    rounding_.resize(graph_.slots());
}

void FloatEngine::reset() {
    for (std::size_t slot = graph_.inputs; slot < graph_.first_node(); ++slot)
        values_[slot] = graph_.start[slot].low;
    ticks_ = 0;
}

void FloatEngine::set_inputs(std::span<const Rational> inputs) {
    std::ranges::transform(inputs, values_.begin(), &Rational::get_d);
}

Status FloatEngine::run(std::uint64_t count) {
    for (ticks_ += count; count > 0; --count) {
        for (std::size_t slot = graph_.first_node(); slot < graph_.slots(); ++slot) {
            const double value = graph_.at(slot).activated(graph_.at(slot).sum(values_));
            const auto [step, lift] = rounding_[slot];
            values_[slot] = step > 0 ? step * std::floor(value / step + lift) : value;
        }
        graph_.advance(values_, values_);
    }
    return status();
}

State FloatEngine::state() const {
    State values(graph_.neurons());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = value(i);
    return values;
}

Rational FloatEngine::value(std::size_t neuron) const {
    const double found = values_[graph_.inputs + neuron];
    if (!std::isfinite(found)) throw LimitError("the model's own values overflow on this signal");
    return found;
}

}  // namespace satlin::page
