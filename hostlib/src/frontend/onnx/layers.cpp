#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontend/onnx/graph.hpp"
#include "frontend/text/text.hpp"

namespace satlin::onnx_import {
namespace {

/// The most terms that one node may multiply out.
constexpr std::size_t max_products = 1 << 22;

/// slope * x + shift, clamped or put through tanh.
struct Activation {
    std::optional<Rational> low;
    std::optional<Rational> high;
    Rational slope = 1;
    Rational shift = 0;
    bool is_tanh = false;
    /// From a unit's value to the activation's.
    Rational offset = 0;
    Rational scale = 1;

    Form result(const Form& value) const { return scale * value + offset; }

    Unit unit(const Form& sum) const {
        Unit made{{}, slope * sum + shift, low, high, 0, is_tanh ? UnitKind::tanh : UnitKind::sum};
        made.form.normalise();
        // As in ONNX's Clip, the upper limit wins.
        if (low && high && *low >= *high) return {{}, *high};
        return made;
    }

    /// The same after a clamp of x to [-limit, limit].
    Activation clipped(const Rational& limit) const {
        if (is_tanh) throw InputError("'clip' is not supported with Tanh or Sigmoid");
        const Unit ends{.low = low, .high = high};
        const Rational reach = abs(slope) * limit;
        return {ends.clamped(shift - reach), ends.clamped(shift + reach), slope, shift};
    }
};

/// sigmoid(x) = (1 + tanh(x / 2)) / 2.
Activation logistic() {
    return {.slope = ratio(1, 2), .is_tanh = true, .offset = ratio(1, 2), .scale = ratio(1, 2)};
}

/// Appends a unit, named for the first unit of its layer and its place after that.
Form add_unit(Model& model, Unit unit, std::size_t first) {
    if (model.units.size() == max_model_units)
        throw LimitError("a model may have at most {} units", max_model_units);
    unit.name = fmt::format("h{}_{}", first, model.units.size() - first);
    model.units.push_back(std::move(unit));
    return current(model.units.size() - 1);
}

Results activate(Call& call, const Activation& activation) {
    Tensor result = call.input(0);
    const std::size_t first = call.model.units.size();
    for (Form& element : result.elements) {
        const Unit unit = activation.unit(element);
        element = unit.form.terms.empty() && unit.kind != UnitKind::tanh
                      ? unit.clamped(unit.form.bias)
                      : activation.result(add_unit(call.model, unit, first));
    }
    return {result};
}

Results relu(Call& call) {
    return activate(call, {Rational(0)});
}

Results tanh_layer(Call& call) {
    return activate(call, {.is_tanh = true});
}

Results sigmoid(Call& call) {
    return activate(call, logistic());
}

Results hard_sigmoid(Call& call) {
    return activate(
        call, {Rational(0), Rational(1), call.number("alpha", 0.2F), call.number("beta", 0.5)});
}

Results clip(Call& call) {
    Activation limits;
    if (const Tensor* low = call.setting("min", 1); low != nullptr && low->scalar() > -infinite())
        limits.low = low->scalar();
    if (const Tensor* high = call.setting("max", 2); high != nullptr && high->scalar() < infinite())
        limits.high = high->scalar();
    return activate(call, limits);
}

const Tensor& shaped_constant(const Tensor& tensor, const char* name, const Ints& lengths) {
    if (!tensor.is_constant() || lengths_of(tensor.shape) != lengths)
        throw InputError("{} must be a constant of shape [{}]", name, fmt::join(lengths, ", "));
    return tensor;
}

Form multiplied(const Form& left, const Form& right) {
    if (!left.terms.empty() && !right.terms.empty())
        throw InputError("it multiplies two signals, which is not linear");
    return left.terms.empty() ? left.bias * right : right.bias * left;
}

template <typename Combine>
Tensor elementwise(const Tensor& left, const Tensor& right, const Combine& combine) {
    Tensor result = combination(left, right, broadcast(left.shape, right.shape));
    for_each_position(result.shape, [&](const Ints& position) {
        result.elements.push_back(combine(element_at(left, position), element_at(right, position)));
        result.elements.back().normalise();
    });
    return result;
}

Results add(Call& call) {
    return {elementwise(call.input(0), call.input(1), std::plus<Form>())};
}

Results subtract(Call& call) {
    return {elementwise(call.input(0), call.input(1), std::minus<Form>())};
}

Results negate(Call& call) {
    Tensor result = call.input(0);
    for (Form& element : result.elements) element *= -1;
    return {result};
}

/// max(x, 0) + alpha * min(x, 0), with a unit for each part.
Results leaky_relu(Call& call) {
    const Rational alpha = call.number("alpha", 0.01F);
    const Tensor above = relu(call)[0];
    const Tensor below = activate(call, {.high = Rational(0)})[0];
    return {elementwise(above, below,
                        [&](const Form& left, const Form& right) { return left + alpha * right; })};
}

/// As in inference. The square root is a double's, and so is finer than the file's floats.
Results batch_normalization(Call& call) {
    if (call.integer("training_mode", 0) != 0) throw InputError("it is in training mode");
    // Only training uses it.
    call.attribute("momentum");
    const Rational epsilon = call.number("epsilon", 1e-5F);
    Tensor result = call.input(0);
    if (result.shape.size() < 2 || result.shape[1].outer)
        throw InputError("its second axis must be the features");
    for (std::size_t i = 1; i <= 4; ++i)
        shaped_constant(call.input(i), "each statistic", {result.shape[1].length});
    auto element = result.elements.begin();
    for_each_position(result.shape, [&](const Ints& position) {
        const auto given = [&](std::size_t i) { return call.input(i).elements[position[1]].bias; };
        const double deviation = std::sqrt(Rational(given(4) + epsilon).get_d());
        if (!std::isnormal(deviation)) throw InputError("a variance is not a positive number");
        *element = given(1) / Rational(deviation) * (*element - given(3)) + given(2);
        (element++)->normalise();
    });
    return {result};
}

Results multiply(Call& call) {
    return {elementwise(call.input(0), call.input(1), multiplied)};
}

Results divide(Call& call) {
    const bool is_integer = call.input(0).is_integer;
    return {elementwise(call.input(0), call.input(1), [&](const Form& left, const Form& right) {
        if (!right.terms.empty() || right.bias == 0)
            throw InputError("it divides by a signal or by 0");
        return is_integer ? Form(Integer(Rational(left.bias / right.bias))) : left / right.bias;
    })};
}

/// The last axis of `left` against a matrix, or against its transpose.
Tensor matrix_product(const Tensor& left, const Tensor& matrix, bool transposed) {
    if (left.shape.empty() || matrix.shape.size() != 2)
        throw InputError("the second factor must be a matrix");
    const Axis& inner = matrix.shape[transposed ? 1 : 0];
    if (inner.outer || left.shape.back().outer)
        throw InputError("it sums over the steps of a sequence or the rows of a batch");
    if (inner.length != left.shape.back().length)
        throw InputError("rows of {} meet columns of {}", left.shape.back().length, inner.length);
    Shape shape = left.shape;
    shape.at(shape.size() - 1) = matrix.shape[transposed ? 0 : 1];
    Tensor result = combination(left, matrix, shape);
    std::size_t products = 0;
    for_each_position(shape, [&](Ints position) {
        const std::int64_t column = position.back();
        Form& sum = result.elements.emplace_back();
        for (std::int64_t k = 0; k < inner.length; ++k) {
            position.back() = k;
            sum += multiplied(element_at(left, position),
                              element_at(matrix, transposed ? Ints{column, k} : Ints{k, column}));
        }
        products += std::max<std::size_t>(sum.terms.size(), inner.length);
        if (products > max_products)
            throw LimitError("a layer may take at most {} products", max_products);
        sum.normalise();
    });
    return result;
}

Results matmul(Call& call) {
    return {matrix_product(call.input(0), call.input(1), false)};
}

Results gemm(Call& call) {
    Tensor left = call.input(0);
    if (left.shape.size() != 2) throw InputError("the first factor must be a matrix");
    if (call.integer("transA", 0) != 0) {
        std::swap(left.shape[0], left.shape[1]);
        left.elements.clear();
        for_each_position(left.shape, [&](const Ints& at) {
            left.elements.push_back(element_at(call.input(0), {at[1], at[0]}));
        });
    }
    const Rational alpha = call.number("alpha", 1);
    const Rational beta = call.number("beta", 1);
    const Tensor* bias = call.optional_input(2);
    return {elementwise(
        matrix_product(left, call.input(1), call.integer("transB", 0) != 0),
        bias != nullptr ? *bias : Tensor{{}, {Form()}},
        [&](const Form& product, const Form& c) { return alpha * product + beta * c; })};
}

Activation rnn_activation(Call& call) {
    const Attribute* names = call.attribute("activations");
    const std::string name = names != nullptr && !names->texts.empty() ? names->texts[0] : "Tanh";
    const auto parameter = [&](const std::string& key, const Rational& otherwise) {
        const Attribute* list = call.attribute(key);
        return list == nullptr || list->numbers.elements.empty() ? otherwise
                                                                 : list->numbers.elements[0].bias;
    };
    const std::string kind = lower_case(name);
    const bool is_sigmoid = kind == "hardsigmoid";
    Activation activation{.slope = parameter("activation_alpha", is_sigmoid ? 0.2F : 1),
                          .shift = parameter("activation_beta", is_sigmoid ? 0.5 : 0)};
    if (kind == "relu") {
        activation = {Rational(0)};
    } else if (kind == "tanh") {
        activation = {.is_tanh = true};
    } else if (kind == "sigmoid") {
        activation = logistic();
    } else if (is_sigmoid) {
        activation.low = 0;
        activation.high = 1;
    } else if (kind != "affine") {
        throw InputError(
            "the activation {} is not supported; Relu, Tanh, Sigmoid, HardSigmoid and Affine are",
            in_quotes(name));
    }
    const Rational limit = call.number("clip", infinite());
    if (limit <= 0) throw InputError("'clip' must be positive");
    return limit < infinite() ? activation.clipped(limit) : activation;
}

/// Of shape [1, batch, size] or [batch, 1, size], and the same for the whole batch.
std::vector<Form> initial_state(const Tensor* given, std::int64_t size) {
    if (given == nullptr) return std::vector<Form>(size);
    if (!given->is_constant() || given->shape.size() != 3 || given->shape[2].stored() != size ||
        given->elements.empty())
        throw InputError("the initial state must be a constant, with {} numbers a sequence", size);
    const std::vector<Form>& values = given->elements;
    if (!std::equal(values.begin() + size, values.end(), values.begin()))
        throw InputError("the initial state differs within a batch");
    return {values.begin(), values.begin() + size};
}

/// Checks that the RNN steps forward along the sequence, and returns the axes of time and batch.
std::pair<Axis, Axis> rnn_axes(Call& call, bool batch_first) {
    const Attribute* direction = call.attribute("direction");
    if (direction != nullptr && direction->texts != std::vector<std::string>{"forward"})
        throw InputError("only the direction 'forward' can run on a stream");
    if (call.optional_input(4) != nullptr) throw InputError("'sequence_lens' is not supported");
    const Tensor& x = call.input(0);
    if (x.shape.size() != 3 || x.shape[2].outer)
        throw InputError("X must have 3 axes, with features last");
    const Axis& time = x.shape[batch_first ? 1 : 0];
    const Axis& batch = x.shape[batch_first ? 0 : 1];
    if (!time.outer || x.last_of || batch.stored() != 1 || (call.time && call.time != time.outer))
        throw InputError("it does not step along the input's sequence");
    call.time = time.outer;
    return {time, batch};
}

Results rnn(Call& call) {
    const std::int64_t layout = call.integer("layout", 0);
    if (layout != 0 && layout != 1) throw InputError("'layout' must be 0 or 1");
    const auto [time, batch] = rnn_axes(call, layout == 1);
    const Activation activation = rnn_activation(call);
    const Tensor& x = call.input(0);
    const std::int64_t size = call.integer(
        "hidden_size", call.input(2).shape.empty() ? 0 : call.input(2).shape.back().length);
    const Tensor& w = shaped_constant(call.input(1), "W", {1, size, x.shape[2].length});
    const Tensor& r = shaped_constant(call.input(2), "R", {1, size, size});
    const Tensor* b = call.optional_input(3);
    if (b != nullptr) shaped_constant(*b, "B", {1, 2 * size});
    if (size == 0) throw InputError("it has no units");
    const std::vector<Form> start = initial_state(call.optional_input(5), size);

    const Tensor driven = matrix_product(x, {{w.shape[1], w.shape[2]}, w.elements}, true);
    const std::size_t first = call.model.units.size();
    std::vector<Form> state;
    for (std::int64_t i = 0; i < size; ++i) {
        Form sum = driven.elements[i];
        if (b != nullptr) sum += element_at(*b, {0, i}) + element_at(*b, {0, size + i});
        for (std::int64_t j = 0; j < size; ++j)
            sum += element_at(r, {0, i, j}).bias * activation.result(previous(first + j));
        Unit unit = activation.unit(sum);
        unit.init = (start[i].bias - activation.offset) / activation.scale;
        state.push_back(activation.result(add_unit(call.model, std::move(unit), first)));
    }
    const Axis one;
    const Axis units{size};
    return {{layout == 1 ? Shape{batch, time, one, units} : Shape{time, one, batch, units}, state},
            {layout == 1 ? Shape{batch, one, units} : Shape{one, batch, units}, state, false,
             time.outer}};
}

}  // namespace

Operators layer_operators() {
    return {{"Add", add},
            {"BatchNormalization", batch_normalization},
            {"Clip", clip},
            {"Div", divide},
            {"Gemm", gemm},
            {"HardSigmoid", hard_sigmoid},
            {"LeakyRelu", leaky_relu},
            {"MatMul", matmul},
            {"Mul", multiply},
            {"Neg", negate},
            {"Relu", relu},
            {"RNN", rnn},
            {"Sigmoid", sigmoid},
            {"Sub", subtract},
            {"Tanh", tanh_layer}};
}

}  // namespace satlin::onnx_import
