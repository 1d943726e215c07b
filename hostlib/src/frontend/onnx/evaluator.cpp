#include "frontend/onnx/evaluator.hpp"

#include <algorithm>

#include "frontend/text/text.hpp"
#include "satlin/support/context.hpp"

namespace satlin::onnx_import {
namespace {

bool is_one_of(const std::string& op, std::initializer_list<const char*> names) {
    return std::ranges::find(names, op) != names.end();
}

[[noreturn]] void refuse_operator(const Graph& graph, const Node& node) {
    std::string advice;
    if (is_one_of(node.op, {"Loop", "Scan"})) {
        advice =
            "; export the layer as an RNN, GRU or LSTM node, or unrolled (in Keras, with "
            "unroll=True)";
    } else if (!node.inputs.empty() &&
               std::ranges::count(graph.outputs, node.outputs[0], &Port::name) > 0) {
        advice =
            fmt::format("; to stop before it, choose {} with `outputs`", in_quotes(node.inputs[0]));
    }
    throw InputError("the operator {} is not supported{}", in_quotes(node.op), advice);
}

}  // namespace

void check_input(const std::string& op, const std::string& name, const Tensor& tensor) {
    const Rational high = infinite(), low = -high;
    const auto is_infinite = [&](const Form& form) {
        return form.bias >= high || form.bias <= low;
    };
    if (!is_one_of(op, {"Clip", "Identity"}) && std::ranges::any_of(tensor.elements, is_infinite))
        throw InputError("{} holds an infinity", in_quotes(name));
    if (std::ranges::any_of(tensor.shape, &Axis::is_padded) &&
        !is_one_of(op, {"AveragePool", "Cast", "Conv", "Identity", "MaxPool", "Shape", "Squeeze",
                        "Transpose", "Unsqueeze"}))
        throw InputError("only a convolution or a pool can read a padded sequence");
}

bool Evaluator::TensorOrder::operator()(const Tensor* left, const Tensor* right) const {
    if (left->is_integer != right->is_integer) return right->is_integer;
    if (left->shape != right->shape) return left->shape < right->shape;
    const auto [a, b] = std::ranges::mismatch(left->elements, right->elements);
    return a != left->elements.end() && FormOrder()(*a, *b);
}

Evaluator::Evaluator(const Graph& graph, Builder& builder) : graph_(graph), builder_(builder) {
    for (const auto list :
         {shape_operators, layer_operators, window_operators, recurrent_operators})
        operators_.merge(list());
    for (const auto& [name, tensor] : graph.constants)
        timeless_.insert(values_[name].tensor = *shared_.insert(&tensor).first);
}

const Tensor* Evaluator::kept(Tensor tensor, bool is_shared) {
    const Tensor* added = &tensors_.emplace_back(std::move(tensor));
    const Tensor* found = is_shared ? *shared_.insert(added).first : added;
    if (found != added) tensors_.pop_back();
    return found;
}

void Evaluator::define(const std::string& name, Tensor tensor, std::optional<Clock> clock) {
    values_[name] = {kept(std::move(tensor)), clock};
    if (!clock) timeless_.insert(values_[name].tensor);
}

const Value& Evaluator::value(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) throw InputError("nothing before it makes {}", in_quotes(name));
    return found->second;
}

/// The latest of the inputs' clocks, which the others can be delayed to.
std::optional<Clock> Evaluator::common_clock(const Node& node,
                                             const std::vector<Value>& given) const {
    const bool is_recurrent = is_one_of(node.op, {"GRU", "LSTM", "RNN"});
    std::optional<Clock> latest;
    const std::string* state_input = nullptr;
    for (std::size_t i = 0; i < given.size(); ++i) {
        const auto& [tensor, clock] = given[i];
        if (clock && is_recurrent && i > 0 && given[0].tensor != nullptr &&
            given[0].tensor->has_time())
            throw InputError("its initial state depends on the signal, which cannot stream");
        if (!clock) {
            // A state input's forms have its value only at the first step.
            if (tensor != nullptr && !tensor->is_constant()) state_input = &node.inputs[i];
            continue;
        }
        if (latest && (latest->stride != clock->stride ||
                       latest->end - latest->first != clock->end - clock->first))
            throw InputError("it mixes one step of a sequence with others, or unlike sequences");
        if (!latest || clock->first > latest->first) latest = clock;
    }
    if (state_input != nullptr && latest && !is_recurrent && latest != Clock::at(0)) {
        throw InputError(
            "{} is neither the signal nor an initial state; join all signals into one input",
            in_quotes(*state_input));
    }
    return latest;
}

const Evaluator::Result& Evaluator::result(const Node& node, const Tensors& inputs,
                                           const Clock& clock) {
    Runs& runs = runs_[node.signature];
    if (const auto found = runs.find({inputs, clock}); found != runs.end()) return found->second;
    const auto found = operators_.find(node.op);
    if (found == operators_.end()) refuse_operator(graph_, node);
    bool had_time = false;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        if (inputs[i] == nullptr) continue;
        check_input(node.op, node.inputs[i], *inputs[i]);
        had_time = had_time || inputs[i]->has_time();
    }
    builder_.begin_layer(lower_case(split(node.op, '.').back()));
    Call call{graph_, node, inputs, builder_, clock};
    Results results = found->second(call);
    for (const auto& [name, attribute] : node.attributes) {
        if (!call.honoured.contains(name))
            throw InputError("the attribute {} is not supported", in_quotes(name));
    }
    if (call.clock.stride > max_stride)
        throw LimitError("strides along time may multiply to at most {}", max_stride);
    Result made{{}, call.clock};
    for (Tensor& tensor : results) {
        const bool is_shared = tensor.is_constant() || (had_time && !tensor.has_time());
        const bool is_same = is_one_of(node.op, {"Cast", "Identity"}) && !is_shared;
        made.tensors.push_back(is_same ? inputs[0] : kept(std::move(tensor), is_shared));
    }
    return runs[{inputs, clock}] = std::move(made);
}

const Tensor* Evaluator::aligned(const Value& value, const Clock& clock) {
    if (!value.clock || value.clock == clock) return value.tensor;
    if (!value.tensor->has_time()) builder_.model.needs_all_steps = true;
    builder_.begin_layer("align");
    Tensor late = *value.tensor;
    for (Form& form : late.elements)
        form = builder_.delayed(form, clock.first - value.clock->first);
    return kept(std::move(late));
}

/// Gives the result of a node that read a sequence its clock. A sequence of one step loses its time
/// axis.
Value Evaluator::output(const Tensor* tensor, Clock clock) {
    if (!builder_.is_open()) clock.end = clock.last() + 1;
    // The steps that an unrolled layer picks do not set a least length for the input.
    if (builder_.is_open() || tensor->has_time())
        latest_start_ = std::max(latest_start_, clock.first + builder_.steps - clock.end);
    if (tensor->has_time() && (clock.count() > 1 || builder_.steps == 1)) return {tensor, clock};
    if (!tensor->has_time() && tensor->is_constant()) return {tensor};
    const bool must_hold = builder_.is_open() && clock.stride > 1;
    // A window as long as the input would give more than one step of a longer one.
    if ((clock.stride > 1 && !must_hold) || tensor->has_time())
        builder_.model.needs_all_steps = true;
    if (must_hold || tensor->has_time()) {
        Tensor last = *tensor;
        for (Axis& axis : last.shape) {
            if (axis.role == Role::time && axis.length > 1)
                throw InputError("it pads a sequence of one step");
            if (axis.role == Role::time) axis = {};
        }
        for (Form& form : last.elements) form = must_hold ? builder_.held(form, 0, clock) : form;
        tensor = kept(std::move(last));
    }
    return {tensor, Clock::at(clock.end - 1)};
}

void Evaluator::run(const Node& node) {
    report_progress("ONNX nodes read", &node - graph_.nodes.data(), graph_.nodes.size());
    std::vector<Value> given;
    given.reserve(node.inputs.size());
    for (const std::string& name : node.inputs)
        given.push_back(name.empty() ? Value{} : value(name));
    const std::optional<Clock> clock = common_clock(node, given);
    if (node.op == "Concat" && clock && stack_steps(node, given)) return;

    const bool has_time = std::ranges::any_of(
        given, [](const Value& input) { return input.clock && input.tensor->has_time(); });
    Tensors inputs;
    if (has_time || !clock) {
        for (const Value& input : given) inputs.push_back(aligned(input, clock.value_or(Clock{})));
    }
    const Result& made = has_time || !clock ? result(node, inputs, clock.value_or(Clock{}))
                                            : result_of_step(node, given, *clock);
    for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        if (node.outputs[i].empty()) continue;
        if (i >= made.tensors.size()) throw InputError("its output {} is not supported", i + 1);
        const Tensor* tensor = made.tensors[i];
        Value& named = values_[node.outputs[i]];
        named = has_time ? output(tensor, made.clock)
                         : Value{tensor, tensor->is_constant() ? std::nullopt : clock};
        if (!named.clock) timeless_.insert(tensor);
    }
}

void Evaluator::renew(State& state, const Tensor* renewal) {
    state.renewal = renewal;
    builder_.recurs = builder_.recurs || renewal != state.first;
    builder_.begin_layer("state");
    for (std::size_t i = 0; i < renewal->elements.size(); ++i)
        builder_.renew(state.recalled->elements[i], renewal->elements[i], state.clock);
}

void Evaluator::settle_states() {
    for (State& state : states_) {
        if (state.renewal == nullptr) renew(state, state.first);
    }
}

bool Evaluator::equals_at(const Tensor* later, const Tensor* first, std::int64_t step) const {
    const auto known = twins_.find(later);
    return later == first || (known != twins_.end() && known->second == std::pair(first, step));
}

/// The state that has this earlier value at `step`, if there is one.
const Tensor* Evaluator::recalled(const Value& value, std::int64_t step) {
    const std::int64_t made = value.clock.value_or(Clock{}).first;
    for (State& state : states_) {
        const auto [first, stride, end] = state.clock;
        if (step - made != stride || made < first || (made - first) % stride != 0) continue;
        if (made > first && state.renewal == nullptr && value.tensor->shape == state.first->shape &&
            equals_at(value.tensor, state.first, first))
            renew(state, value.tensor);
        if (value.tensor == state.renewal || (made == first && value.tensor == state.first))
            return state.recalled;
    }
    return nullptr;
}

/// The step at which these inputs are those of `twin`, if earlier ones become states.
std::optional<std::int64_t> Evaluator::twin_step(const std::vector<Value>& given,
                                                 const Tensors& twin, std::int64_t step) const {
    std::set<std::int64_t> steps;
    if (twin.size() != given.size()) return std::nullopt;
    for (std::size_t i = 0; i < given.size(); ++i) {
        const auto& [tensor, clock] = given[i];
        const auto known = twins_.find(tensor);
        if (clock && clock->first < step) {
            if (!timeless_.contains(twin[i]) || twin[i]->is_integer ||
                lengths_of(twin[i]->shape) != lengths_of(tensor->shape) ||
                element_count(shape_beside(*twin[i], tensor->shape)) != tensor->elements.size())
                return std::nullopt;
            steps.insert(clock->first);
        } else if (tensor != twin[i]) {
            if (known == twins_.end() || known->second.first != twin[i]) return std::nullopt;
            steps.insert(known->second.second);
        }
    }
    return steps.size() == 1 ? std::optional(*steps.begin()) : std::nullopt;
}

const Evaluator::Result& Evaluator::result_of_step(const Node& node, std::vector<Value> given,
                                                   const Clock& clock) {
    const auto is_early = [&](const Value& input) { return input.clock && input.clock != clock; };
    Tensors inputs;
    for (Value& input : given) {
        if (const Tensor* state = is_early(input) ? recalled(input, clock.first) : nullptr)
            input = {state, clock};
        inputs.push_back(input.tensor);
    }
    const Runs& runs = runs_[node.signature];
    if (std::ranges::none_of(given, is_early) &&
        (runs.contains({inputs, {}}) ||
         std::ranges::none_of(inputs, [&](const Tensor* input) { return twins_.contains(input); })))
        return result(node, inputs, {});

    for (const auto& [key, twin] : runs) {
        const std::optional<std::int64_t> first = twin_step(given, key.first, clock.first);
        if (!first) continue;
        for (std::size_t i = 0; i < given.size(); ++i) {
            if (!is_early(given[i])) continue;
            const Tensor* start = key.first[i];
            inputs[i] = kept(generated(given[i].tensor->shape, [&](const Ints& at) {
                return builder_.recall(element_at(*start, at));
            }));
            states_.push_back({given[i].tensor, inputs[i], {*first, clock.first - *first}});
            twins_[inputs[i]] = {start, *first};
        }
        const Result& made = result(node, inputs, {});
        for (std::size_t i = 0; i < made.tensors.size(); ++i) {
            if (made.tensors[i] != twin.tensors[i])
                twins_.try_emplace(made.tensors[i], twin.tensors[i], *first);
        }
        return made;
    }
    for (std::size_t i = 0; i < given.size(); ++i) inputs[i] = aligned(given[i], clock);
    return result(node, inputs, {});
}

/// A Concat of the same tensor at one step after another is a sequence again.
bool Evaluator::stack_steps(const Node& node, const std::vector<Value>& given) {
    const auto is_step = [](const Value& input) {
        return input.clock && !input.tensor->has_time();
    };
    if (given.size() < 3 || !std::ranges::all_of(given, is_step)) return false;
    const auto step = [&](std::size_t i) { return given[i].clock.value_or(Clock{}).first; };
    const Clock clock{step(0), step(1) - step(0), step(given.size() - 1) + 1};
    const Tensor* each = given[1].tensor;
    if (clock.stride < 1 || !equals_at(each, given[0].tensor, step(0))) return false;
    for (std::size_t i = 1; i < given.size(); ++i) {
        if (given[i].tensor != each || step(i) - step(i - 1) != clock.stride) return false;
    }
    Tensor sequence = *each;
    Axis& axis = sequence.shape[each->axis(Call{graph_, node, {}, builder_}.integer("axis", {}))];
    if (axis != Axis{}) return false;
    axis = {clock.count(), Role::time};
    define(node.outputs[0], std::move(sequence), clock);
    return true;
}

}  // namespace satlin::onnx_import
