#include <algorithm>

#include "frontend/onnx/graph.hpp"
#include "frontend/text/text.hpp"

namespace satlin {
namespace onnx_import {
namespace {

bool has_infinity(const Tensor& tensor) {
    const Rational limit = infinite();
    return std::ranges::any_of(tensor.elements,
                               [&](const Form& form) { return abs(form.bias) >= limit; });
}

class Importer {
public:
    explicit Importer(Graph graph)
        : graph_(std::move(graph)), values_(std::move(graph_.constants)) {
        operators_.merge(shape_operators());
    }

    Model model() && {
        add_input();
        for (const Node& node : graph_.nodes) {
            with_position([&] { return Position{"node " + in_quotes(node.name)}; },
                          [&] { run(node); });
        }
        for (const std::string& name : graph_.outputs) {
            with_position([&] { return Position{"output " + in_quotes(name)}; },
                          [&] { add_output(name); });
        }
        if (model_.outputs.empty()) throw InputError("the model has no outputs");
        if (time_ && graph_.input_lengths[*time_] > 0) model_.steps = graph_.input_lengths[*time_];
        return std::move(model_);
    }

private:
    static std::string element_name(const std::string& name, std::size_t index, std::size_t count) {
        return count == 1 ? name : fmt::format("{}_{}", name, index);
    }

    /// With an RNN, all axes but the last are of time and batch. Otherwise the first is the batch.
    void add_input() {
        const Ints& lengths = graph_.input_lengths;
        const bool has_rnn = std::ranges::count(graph_.nodes, "RNN", &Node::op) > 0;
        const int outer = std::min<int>(has_rnn ? 2 : 1, static_cast<int>(lengths.size()) - 1);
        Tensor input;
        for (int i = 0; i < std::ssize(lengths); ++i) {
            if (i >= outer && lengths[i] < 0)
                throw InputError("axis {} of the input {} must have a fixed length", i,
                                 in_quotes(graph_.input));
            input.shape.push_back({std::abs(lengths[i]),
                                   i < outer ? std::optional(i) : std::nullopt, lengths[i] < 0});
        }
        const std::size_t count = element_count(input.shape);
        for (std::size_t i = 0; i < count; ++i) {
            model_.inputs.push_back(element_name(graph_.input, i, count));
            input.elements.emplace_back(model_input(i));
        }
        values_[graph_.input] = std::move(input);
    }

    const Tensor& value(const std::string& name) const {
        const auto found = values_.find(name);
        if (found == values_.end()) throw InputError("nothing before it makes {}", in_quotes(name));
        return found->second;
    }

    void run(const Node& node) {
        const auto found = operators_.find(node.op);
        if (found == operators_.end())
            throw InputError("the operator {} is not supported", in_quotes(node.op));
        Call call{node, {}, model_, time_};
        for (const std::string& name : node.inputs) {
            call.inputs.push_back(name.empty() ? nullptr : &value(name));
            if (!name.empty() && node.op != "Clip" && has_infinity(value(name)))
                throw InputError("{} holds an infinity", in_quotes(name));
        }
        Results results = found->second(call);
        for (const auto& [name, attribute] : node.attributes) {
            if (!call.honoured.contains(name))
                throw InputError("the attribute {} is not supported", in_quotes(name));
        }
        if (node.outputs.size() > results.size()) throw InputError("it has too many outputs");
        for (std::size_t i = 0; i < node.outputs.size(); ++i)
            values_[node.outputs[i]] = std::move(results[i]);
    }

    void check_steps(const Tensor& output) {
        if (output.last_of && output.last_of != time_) throw InputError("it is one row of a batch");
        const bool has_time = time_ && std::ranges::count(output.shape, time_, &Axis::outer) > 0;
        if (time_ && !output.last_of && !has_time && graph_.input_lengths[*time_] != 1)
            throw InputError("it is neither every step of the sequence nor the last");
        if (!model_.outputs.empty() && model_.one_result != output.last_of.has_value())
            throw InputError("the outputs must all be of every step, or all of the last step");
        model_.one_result = output.last_of.has_value();
    }

    void add_output(const std::string& name) {
        const Tensor& output = value(name);
        if (output.is_integer) throw InputError("it is made of integers");
        check_steps(output);
        for (std::size_t i = 0; i < output.elements.size(); ++i) {
            const Form& form = output.elements[i];
            // An output that is just a unit needs no layer of its own.
            std::size_t unit = form.terms.empty() ? 0 : form.terms[0].source.index;
            if (form != Form(current(unit)) || !is_output_.insert(unit).second) {
                unit = model_.units.size();
                model_.units.push_back({.form = form});
            }
            model_.units[unit].name = element_name(name, i, output.elements.size());
            model_.outputs.push_back(unit);
        }
    }

    Graph graph_;
    std::map<std::string, Tensor> values_;
    Operators operators_ = layer_operators();
    Model model_;
    std::optional<int> time_;
    std::set<std::size_t> is_output_;
};

}  // namespace
}  // namespace onnx_import

Model read_onnx(const std::string& bytes, const std::string& file) {
    return with_position(
        [&] { return Position{file}; },
        [&] { return onnx_import::Importer(onnx_import::parse_graph(bytes)).model(); });
}

}  // namespace satlin
