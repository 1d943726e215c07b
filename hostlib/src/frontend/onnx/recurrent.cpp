#include <algorithm>

#include "frontend/onnx/graph.hpp"
#include "frontend/text/text.hpp"

namespace satlin::onnx_import {
namespace {

using Forms = std::vector<Form>;

/// The node's activations, or else those in `names`. One that has parameters takes the next alpha
/// and beta from the node's lists.
std::vector<Activation> activations_of(Call& call, std::vector<std::string> names) {
    if (const Attribute* given = call.attribute("activations")) {
        if (given->texts.size() < names.size())
            throw InputError("it needs {} activations", names.size());
        std::copy_n(given->texts.begin(), names.size(), names.begin());
    }
    const Tensor* alphas = call.setting("activation_alpha");
    const Tensor* betas = call.setting("activation_beta");
    std::size_t used = 0;
    const auto next = [&](const Tensor* list, const Rational& otherwise) {
        return list != nullptr && used < list->elements.size() ? list->elements[used].bias
                                                               : otherwise;
    };
    std::vector<Activation> activations;
    for (const std::string& name : names) {
        const std::string kind = lower_case(name);
        if (kind == "relu") {
            activations.push_back({.low = 0});
        } else if (kind == "tanh" || kind == "sigmoid") {
            activations.push_back({kind == "tanh" ? UnitKind::tanh : UnitKind::sigmoid});
        } else if (kind == "hardsigmoid") {
            activations.push_back({UnitKind::sum, 0, 1, next(alphas, 0.2F), next(betas, 0.5)});
            ++used;
        } else if (kind == "affine") {
            activations.push_back({.slope = next(alphas, 1), .shift = next(betas, 0)});
            ++used;
        } else {
            throw InputError(
                "the activation {} is not supported; Relu, Tanh, Sigmoid, HardSigmoid and Affine "
                "are",
                in_quotes(name));
        }
    }
    return activations;
}

/// What RNN, GRU and LSTM share. A gate is a block of `size` rows of W, R and each half of B.
class Cell {
public:
    Cell(Call& call, std::int64_t gates, const std::vector<std::string>& usual_activations)
        : call_(call), builder_(call.builder), gates_(gates) {
        read_axes();
        activations_ = activations_of(call, usual_activations);
        limit_ = call.number("clip", infinite());
        if (limit_ <= 0) throw InputError("'clip' must be positive");
        const Shape& r = call.input(2).shape;
        size_ = call.integer("hidden_size", r.empty() ? 0 : r.back().length);
        if (size_ < 1 || size_ > max_elements) throw InputError("it has {} units", size_);
        shaped_constant(call.input(1), "W", {1, gates * size_, call.input(0).shape[2].length});
        shaped_constant(call.input(2), "R", {1, gates * size_, size_});
        if (const Tensor* b = call.optional_input(3))
            shaped_constant(*b, "B", {1, 2 * gates * size_});
        for (const Form& element : call.input(0).elements) x_.push_back(builder_.settled(element));
    }

    std::int64_t size() const { return size_; }

    /// The previous values of the state whose initial value is the node's input `index`.
    Forms recalled(std::size_t index) const {
        const Tensor* given = call_.optional_input(index);
        Forms state(size_);
        if (given != nullptr) {
            const Shape& shape = given->shape;
            if (shape.size() != 3 || shape[2].stored() != size_ || given->elements.empty())
                throw InputError("an initial state must have {} numbers a sequence", size_);
            const Forms& all = given->elements;
            if (!std::equal(all.begin() + size_, all.end(), all.begin()))
                throw InputError("the initial state differs within a batch; export a batch of 1");
            std::copy_n(all.begin(), size_, state.begin());
        }
        for (Form& value : state)
            value = time_.is_outer() ? builder_.recall(value) : builder_.settled(value);
        return state;
    }

    Form from_input(std::int64_t gate, std::int64_t unit) const { return row(0, gate, unit, x_); }
    Form from_state(std::int64_t gate, std::int64_t unit, const Forms& state) const {
        return row(1, gate, unit, state);
    }
    Form sum(std::int64_t gate, std::int64_t unit, const Forms& state) const {
        return from_input(gate, unit) + from_state(gate, unit, state);
    }

    const Activation& activation(std::size_t index) const { return activations_[index]; }

    /// Applies the node's `clip`, and then this activation. As in ONNX Runtime, `clip` limits the
    /// gates' sums and not an LSTM's cell.
    Form gate(std::size_t index, const Form& sum, const std::string& part) const {
        Activation function = activations_[index];
        if (limit_ >= infinite()) return function(builder_, sum, part);
        if (function.kind != UnitKind::sum) {
            const Activation clip{.low = -limit_, .high = limit_};
            return function(builder_, clip(builder_, sum, part + "_clip"), part);
        }
        const Unit ends{.low = function.low, .high = function.high};
        function.low = ends.clamped(function.shift - abs(function.slope) * limit_);
        function.high = ends.clamped(function.shift + abs(function.slope) * limit_);
        return function(builder_, sum, part);
    }

    /// Y, and then the last value of each state. Each is a pair of old values and new ones.
    Results results(const std::vector<std::pair<Forms, Forms>>& states) const {
        const Axis one, units{size_};
        Results all{
            {is_batch_first_ ? Shape{batch_, time_, one, units} : Shape{time_, one, batch_, units},
             states[0].second}};
        for (const auto& [old, next] : states) {
            for (std::int64_t i = 0; i < size_ && time_.is_outer(); ++i)
                builder_.renew(old[i], next[i], call_.clock);
            all.push_back(
                {is_batch_first_ ? Shape{batch_, one, units} : Shape{one, batch_, units}, next});
        }
        return all;
    }

private:
    void read_axes() {
        const std::int64_t layout = call_.integer("layout", 0);
        if (layout != 0 && layout != 1) throw InputError("'layout' must be 0 or 1");
        is_batch_first_ = layout == 1;
        const Shape& x = call_.input(0).shape;
        if (x.size() != 3 || x[2].is_outer())
            throw InputError("X must have 3 axes, with features last");
        time_ = x[layout];
        batch_ = x[1 - layout];
        builder_.recurs = builder_.recurs || time_.role == Role::time;
        if ((time_.role != Role::time && time_ != Axis{}) || batch_.stored() != 1)
            throw InputError("it does not step along the input's sequence");
        if (call_.text("direction", "forward") != "forward") {
            throw InputError(
                "only the direction 'forward' can run on a stream, as any other needs a sequence's "
                "end first; train the layer in one direction");
        }
        const Ints lengths = call_.integers("sequence_lens", {}, 4);
        if (std::ranges::count(lengths, time_.length) != std::ssize(lengths))
            throw InputError("'sequence_lens' is not supported; give each sequence its own rows");
    }

    /// One row of W times the values, with its bias, if `side` is 0. If it is 1, the row is of R.
    Form row(std::int64_t side, std::int64_t gate, std::int64_t unit, const Forms& values) const {
        const std::int64_t index = gate * size_ + unit;
        const Tensor* b = call_.optional_input(3);
        Form total = b != nullptr ? b->elements[side * gates_ * size_ + index] : Form();
        auto weight = call_.input(1 + side).elements.begin() + index * std::ssize(values);
        for (const Form& value : values) total += (weight++)->bias * value;
        check_products(std::ssize(total.terms) * gates_ * size_);
        return total;
    }

    Call& call_;
    Builder& builder_;
    std::int64_t gates_;
    std::int64_t size_ = 0;
    bool is_batch_first_ = false;
    Axis time_, batch_;
    std::vector<Activation> activations_;
    Rational limit_;
    Forms x_;
};

Results rnn(Call& call) {
    const Cell cell(call, 1, {"Tanh"});
    const Forms old = cell.recalled(5);
    Forms h;
    for (std::int64_t i = 0; i < cell.size(); ++i)
        h.push_back(cell.gate(0, cell.sum(0, i, old), "h"));
    return cell.results({{old, h}});
}

Results gru(Call& call) {
    Builder& builder = call.builder;
    const Cell cell(call, 3, {"Sigmoid", "Tanh"});
    const bool resets_sum = call.integer("linear_before_reset", 0) != 0;
    const Forms old = cell.recalled(5);
    Forms r, reset, h;
    for (std::int64_t i = 0; i < cell.size(); ++i) {
        r.push_back(cell.gate(0, cell.sum(1, i, old), "r"));
        if (!resets_sum) reset.push_back(builder.stored(builder.product(r[i], old[i], "rh"), "rh"));
    }
    for (std::int64_t i = 0; i < cell.size(); ++i) {
        const Form z = cell.gate(0, cell.sum(0, i, old), "z");
        const Form recurrent = resets_sum ? builder.product(r[i], cell.from_state(2, i, old), "hn")
                                          : cell.from_state(2, i, reset);
        const Form n = cell.gate(1, cell.from_input(2, i) + recurrent, "n");
        h.push_back(builder.stored(n + builder.product(z, old[i] - n, "h"), "h"));
    }
    return cell.results({{old, h}});
}

Results lstm(Call& call) {
    Builder& builder = call.builder;
    const Cell cell(call, 4, {"Sigmoid", "Tanh", "Tanh"});
    const bool is_coupled = call.integer("input_forget", 0) != 0;
    const Tensor* peepholes = call.optional_input(7);
    if (peepholes != nullptr) shaped_constant(*peepholes, "P", {1, 3 * cell.size()});
    const Forms old_h = cell.recalled(5), old_c = cell.recalled(6);
    Forms h, c;
    for (std::int64_t k = 0; k < cell.size(); ++k) {
        const auto gate = [&](std::int64_t index, const Form& seen, const std::string& part) {
            Form sum = cell.sum(index, k, old_h);
            if (peepholes != nullptr)
                sum += peepholes->elements[index * cell.size() + k].bias * seen;
            return cell.gate(0, sum, part);
        };
        const Form i = gate(0, old_c[k], "i");
        const Form f = is_coupled ? 1 - i : gate(2, old_c[k], "f");
        const Form g = cell.gate(1, cell.sum(3, k, old_h), "g");
        const Form kept = builder.product(f, old_c[k], "c");
        c.push_back(builder.stored(kept + builder.product(i, g, "c"), "c"));
        const Form o = gate(1, c[k], "o");
        const Form squashed = cell.activation(2)(builder, c[k], "tanh_c");
        h.push_back(builder.stored(builder.product(o, squashed, "h"), "h"));
    }
    return cell.results({{old_h, h}, {old_c, c}});
}

}  // namespace

Operators recurrent_operators() {
    return {{"GRU", gru}, {"LSTM", lstm}, {"RNN", rnn}};
}

}  // namespace satlin::onnx_import
