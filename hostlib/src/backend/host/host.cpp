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

}  // namespace

HostEngine::HostEngine(Net net, Budget budget) : budget_(budget) {
    if (!budget.error &&
        (net.first_non_dyadic() || std::ranges::any_of(net.lets, &Let::is_activation))) {
        source_ = net;
        engine_ = std::make_unique<ExactEngine>(std::move(net));
        return;
    }
    if (budget.error) source_ = net;
    const bool is_free = !budget.cells && !budget.error;
    const bool is_unbounded = is_free && !net.is_first_order();
    if (is_unbounded) budget.error = 0;
    if (!budget.cells) budget.cells = max_cells;
    Plan plan = make_plan(std::move(net), budget);
    if (is_free && !is_unbounded) engine_ = on_guessed_stacks(plan);
    if (!is_unbounded && !engine_) {
        start(std::move(plan));
        return;
    }
    plan_ = std::make_shared<const Plan>(std::move(plan));
    if (engine_) {
        path_ = Path::graph;
        return;
    }
    path_ = Path::dyadic;
    engine_ = host::make_dyadic_engine(plan_, host::OnRemainder::rationals);
}

HostEngine::HostEngine(Plan plan) {
    start(std::move(plan));
}

void HostEngine::start(Plan plan) {
    plan_ = std::make_shared<const Plan>(std::move(plan));
    if (plan_->graph) {
        path_ = Path::graph;
        engine_ = host::make_graph_engine(plan_);
    } else if ((engine_ = host::make_dense_engine(*plan_))) {
        path_ = Path::dense;
    } else if (has_rounded_lets(*plan_)) {
        engine_ = std::make_unique<DatapathEngine>(lower(*plan_));
    } else if (!plan_->net.is_first_order()) {
        path_ = Path::dyadic;
        engine_ = host::make_dyadic_engine(plan_, host::OnRemainder::out_of_space);
    } else if (host::FlatChoice flat = host::make_flat_engine(plan_); flat.engine) {
        path_ = flat.is_wide ? Path::wide : Path::words;
        engine_ = std::move(flat.engine);
    } else {
        engine_ = host::make_rational_engine(plan_);
    }
}

host::DenseEngine* host::dense_engine_of(HostEngine& host) {
    return dynamic_cast<DenseEngine*>(host.engine_.get());
}

void HostEngine::skip_while_low(std::size_t neuron, std::uint64_t count) {
    if (auto* const planned = dynamic_cast<host::PlannedEngine*>(engine_.get()))
        planned->skip_while_low(neuron, count);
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
