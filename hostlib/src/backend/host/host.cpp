#include "satlin/engine/host.hpp"

#include <algorithm>
#include <array>

#include "analysis/explore/guess.hpp"
#include "backend/engine/datapath.hpp"
#include "backend/host/dense/dense_engine.hpp"
#include "backend/host/dyadic/engine.hpp"
#include "backend/host/paths.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/support/error.hpp"

namespace satlin {
namespace {

/// Null unless the net has stacks that it does not claim, and a guess at them is proved.
std::unique_ptr<Engine> on_guessed_stacks(const Plan& plan) {
    const auto grows = [](const NeuronPlan& neuron) { return neuron.growth == Growth::per_tick; };
    if (!plan.net.stacks.empty() || std::ranges::none_of(plan.neurons, grows)) return nullptr;
    std::optional<TickGraph> graph = exploring::guess_graph(plan.net, plan.input_range);
    if (!graph) return nullptr;
    auto guessed = std::make_shared<Plan>(plan);
    guessed->graph = std::make_shared<const TickGraph>(std::move(*graph));
    return host::make_graph_engine(guessed);
}

/// Whether a let is a clamp, a curve or a rounded product.
bool has_rounded_lets(const Plan& plan) {
    return std::ranges::any_of(plan.lets, [&](const auto& entry) {
        return plan.net.lets[entry.first].operation != Operation::quotient;
    });
}

using Path = HostEngine::Path;
using Choice = std::pair<Path, std::unique_ptr<Engine>>;

/// The first path that can take the plan.
Choice quickest(const std::shared_ptr<const Plan>& plan) {
    if (plan->graph) return {Path::graph, host::make_graph_engine(plan)};
    if (auto dense = host::make_dense_engine(*plan)) return {Path::dense, std::move(dense)};
    if (has_rounded_lets(*plan))
        return {Path::rational, std::make_unique<DatapathEngine>(lower(*plan))};
    if (plan->net.is_first_order()) {
        if (auto [flat, is_wide] = host::make_flat_engine(plan); flat)
            return {is_wide ? Path::wide : Path::words, std::move(flat)};
    }
    return {Path::dyadic, host::make_dyadic_engine(plan, host::OnRemainder::out_of_space)};
}

/// For an exact net whose values may take whatever space they need.
Choice quickest_with_no_limit(const std::shared_ptr<const Plan>& plan) {
    if (!plan->net.is_first_order())
        return {Path::dyadic, host::make_dyadic_engine(plan, host::OnRemainder::rationals)};
    if (auto graph = on_guessed_stacks(*plan)) return {Path::graph, std::move(graph)};
    return quickest(plan);
}

}  // namespace

HostEngine::HostEngine(Net net, Budget budget) : budget_(budget) {
    const bool is_exact_in_binary =
        !net.first_non_dyadic() && std::ranges::none_of(net.lets, &Let::is_activation);
    if (budget.error || !is_exact_in_binary) source_ = net;
    if (!budget.error && !is_exact_in_binary) {
        engine_ = std::make_unique<ExactEngine>(std::move(net));
        return;
    }
    const bool has_limit = budget.cells || budget.error;
    // With an error of 0 the planner lets through quotients that are not exact in binary.
    if (!has_limit && !net.is_first_order()) budget.error = 0;
    budget.cells = budget.cells.value_or(max_cells);
    plan_ = std::make_shared<const Plan>(make_plan(std::move(net), budget));
    std::tie(path_, engine_) = has_limit ? quickest(plan_) : quickest_with_no_limit(plan_);
}

HostEngine::HostEngine(Plan plan) : plan_(std::make_shared<const Plan>(std::move(plan))) {
    std::tie(path_, engine_) = quickest(plan_);
}

host::DenseEngine* host::dense_engine_of(HostEngine& host) {
    return dynamic_cast<DenseEngine*>(host.engine_.get());
}

void HostEngine::skip_while_low(std::size_t neuron, std::uint64_t count) {
    auto* const planned = dynamic_cast<host::PlannedEngine*>(engine_.get());
    if (planned == nullptr) return;
    planned->skip_while_low(neuron, std::min(count, plan_->horizon().value_or(for_ever) - ticks()));
}

void HostEngine::reset() {
    engine_->reset();
    is_past_horizon_ = false;
}

Status HostEngine::run(std::uint64_t count) {
    const std::optional<std::uint64_t> horizon = plan_ ? plan_->horizon() : std::nullopt;
    if (!horizon) return engine_->run(count);
    const std::uint64_t left = *horizon - std::min(*horizon, ticks());
    is_past_horizon_ |= engine_->run(std::min(count, left)) == Status::running && count > left;
    return status();
}

void HostEngine::set_inputs(std::span<const Rational> inputs) {
    engine_->set_inputs(inputs);
    inputs_.assign(inputs.begin(), inputs.end());
}

void HostEngine::set_state(const State& state) {
    if (!budget_) throw InputError("a plan holds only from its own initial state");
    Net net = source_ ? *source_ : plan_->net;
    net.set_initial_state(state);
    HostEngine moved(std::move(net), *budget_);
    if (!inputs_.empty()) moved.set_inputs(inputs_);
    *this = std::move(moved);
}

std::string_view to_string(HostEngine::Path path) {
    constexpr std::array names{"graph", "dense", "words", "wide", "dyadic", "rational"};
    return names.at(static_cast<std::size_t>(path));
}

}  // namespace satlin
