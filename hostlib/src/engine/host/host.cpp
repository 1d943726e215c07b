#include "satlin/engine/host.hpp"

#include <array>

#include "engine/host/dense/dense_engine.hpp"
#include "engine/host/dyadic/engine.hpp"
#include "engine/host/paths.hpp"
#include "satlin/engine/exact.hpp"
#include "satlin/support/error.hpp"

namespace satlin {

HostEngine::HostEngine(Net net, Budget budget) : budget_(budget) {
    if (!budget.error && net.first_non_dyadic()) {
        source_ = net;
        engine_ = std::make_unique<ExactEngine>(std::move(net));
        return;
    }
    if (budget.error) source_ = net;
    const bool is_unbounded = !budget.cells && !budget.error && !net.is_first_order();
    if (is_unbounded) budget.error = 0;
    if (!budget.cells) budget.cells = max_cells;
    Plan plan = make_plan(std::move(net), budget);
    if (!is_unbounded) {
        start(std::move(plan));
        return;
    }
    plan_ = std::make_shared<const Plan>(std::move(plan));
    path_ = Path::dyadic;
    engine_ = host::make_dyadic_engine(plan_, host::OnRemainder::rationals);
}

HostEngine::HostEngine(Plan plan) {
    start(std::move(plan));
}

void HostEngine::start(Plan plan) {
    plan_ = std::make_shared<const Plan>(std::move(plan));
    if (!plan_->net.is_first_order()) {
        path_ = Path::dyadic;
        engine_ = host::make_dyadic_engine(plan_, host::OnRemainder::out_of_space);
    } else if (plan_->graph) {
        path_ = Path::graph;
        engine_ = host::make_graph_engine(plan_);
    } else if (auto vectors = host::make_dense_engine(*plan_)) {
        path_ = Path::dense;
        engine_ = std::move(vectors);
    } else if (auto flat = host::make_flat_engine(plan_); flat.engine) {
        path_ = flat.is_wide ? Path::wide : Path::words;
        engine_ = std::move(flat.engine);
    } else {
        engine_ = host::make_rational_engine(plan_);
    }
}

host::DenseEngine* HostEngine::dense() {
    return dynamic_cast<host::DenseEngine*>(engine_.get());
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
