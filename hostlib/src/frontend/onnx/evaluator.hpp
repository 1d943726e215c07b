#pragma once

#include <deque>

#include "frontend/onnx/graph.hpp"

namespace satlin::onnx_import {

struct Value {
    const Tensor* tensor = nullptr;
    /// There is no clock if the tensor does not depend on the signal. The clock has one tick if the
    /// tensor has no time axis.
    std::optional<Clock> clock;
};

/// Throws InputError if the tensor has infinities or padding, unless the operator can read those.
void check_input(const std::string& op, const std::string& name, const Tensor& tensor);

/// Runs nodes, and rolls up those that an exporter unrolled over time.
///
/// A step that is picked from a sequence keeps the sequence's forms, so the same node on the same
/// tensors need not run again for a later step. A node of the second step reads a tensor of the
/// first, where its twin in the first step read a constant. That tensor becomes a state, with the
/// constant as its start, and the second step's twin of the tensor renews it. From then on every
/// node repeats one of the second step. Whatever does not fit this is delayed, which is always
/// right.
class Evaluator {
public:
    Evaluator(const Graph& graph, Builder& builder);

    void define(const std::string& name, Tensor tensor, std::optional<Clock> clock);
    void run(const Node& node);
    /// Call this after the last node.
    void settle_states();
    const Value& value(const std::string& name) const;
    /// The step by which every sequence has begun. A shorter input leaves one empty.
    std::int64_t latest_start() const { return latest_start_; }

private:
    using Tensors = std::vector<const Tensor*>;

    struct Result {
        Tensors tensors;
        Clock clock;
    };
    /// The results of one kind of node, by its inputs, and by their clock if one has a time axis.
    using Runs = std::map<std::pair<Tensors, Clock>, Result>;

    struct State {
        /// The state's value after the first step.
        const Tensor* first;
        const Tensor* recalled;
        Clock clock;
        const Tensor* renewal = nullptr;
    };
    struct TensorOrder {
        bool operator()(const Tensor* left, const Tensor* right) const;
    };

    const Tensor* kept(Tensor tensor, bool is_shared = false);
    std::optional<Clock> common_clock(const Node& node, const std::vector<Value>& given) const;
    bool stack_steps(const Node& node, const std::vector<Value>& given);
    const Result& result(const Node& node, const Tensors& inputs, const Clock& clock);
    const Result& result_of_step(const Node& node, std::vector<Value> given, const Clock& clock);
    Value output(const Tensor* tensor, Clock clock);
    const Tensor* aligned(const Value& value, const Clock& clock);

    bool equals_at(const Tensor* later, const Tensor* first, std::int64_t step) const;
    const Tensor* recalled(const Value& value, std::int64_t step);
    std::optional<std::int64_t> twin_step(const std::vector<Value>& given, const Tensors& twin,
                                          std::int64_t step) const;
    void renew(State& state, const Tensor* renewal);

    const Graph& graph_;
    Builder& builder_;
    Operators operators_;
    std::map<std::string, Value> values_;
    std::deque<Tensor> tensors_;
    /// Constants and picked steps, so that equal ones have one address.
    std::set<const Tensor*, TensorOrder> shared_;
    std::set<const Tensor*> timeless_;
    /// By Node::signature.
    std::map<std::string, Runs> runs_;
    std::int64_t latest_start_ = 0;
    std::vector<State> states_;
    /// A tensor of an unrolled step, with the one that it equals at the first step, and that step.
    std::map<const Tensor*, std::pair<const Tensor*, std::int64_t>> twins_;
};

}  // namespace satlin::onnx_import
