#include <algorithm>
#include <cmath>

#include "frontend/onnx/graph.hpp"
#include "frontend/text/text.hpp"

namespace satlin::onnx_import {

Form Activation::operator()(Builder& builder, const Form& x, const std::string& part) const {
    // As in ONNX's Clip, the upper limit wins.
    if (low && high && *low >= *high) return *high;
    return builder.add(
        {.form = slope * x + shift, .low = low, .high = high, .kind = kind, .layer = part});
}

namespace {

template <typename Function>
Tensor mapped(const Tensor& source, const Function& function) {
    return generated(
        source.shape, [&](const Ints& at) { return function(element_at(source, at)); },
        source.is_integer);
}

template <typename Combine>
Tensor elementwise(const Tensor& left, const Tensor& right, const Combine& combine) {
    if (left.is_integer != right.is_integer) throw InputError("it mixes integers and reals");
    return generated(
        broadcast(shape_beside(left, right.shape), shape_beside(right, left.shape)),
        [&](const Ints& at) { return combine(element_at(left, at), element_at(right, at)); },
        left.is_integer);
}

Results activate(Call& call, const Activation& activation) {
    return {mapped(call.input(0), [&](const Form& x) {
        if (call.input(0).is_integer) call.require_fixed(x);
        return activation(call.builder, x);
    })};
}

Results relu(Call& call) {
    return activate(call, {.low = 0});
}

template <UnitKind kind>
Results curve(Call& call) {
    if (call.input(0).is_integer) throw InputError("its input is made of integers");
    return activate(call, {kind});
}

Results hard_sigmoid(Call& call) {
    return activate(call,
                    {UnitKind::sum, 0, 1, call.number("alpha", 0.2F), call.number("beta", 0.5)});
}

Results clip(Call& call) {
    Activation limits;
    if (const Tensor* low = call.setting("min", 1); low != nullptr && low->scalar() > -infinite())
        limits.low = low->scalar();
    if (const Tensor* high = call.setting("max", 2); high != nullptr && high->scalar() < infinite())
        limits.high = high->scalar();
    return activate(call, limits);
}

/// max(x, 0) + slope * min(x, 0), with a unit for each part.
Results leaky(Call& call, const Tensor& slopes) {
    return {elementwise(call.input(0), slopes, [&](const Form& x, const Form& slope) {
        const Form above = Activation{.low = 0}(call.builder, x, "above");
        const Form below = Activation{.high = 0}(call.builder, x, "below");
        return above + call.builder.product(slope, below);
    })};
}

Results leaky_relu(Call& call) {
    return leaky(call, {{}, {call.number("alpha", 0.01F)}});
}

Results prelu(Call& call) {
    Tensor slopes = call.input(1);
    // Operator sets before 7 have a slope for each channel, and no broadcasting.
    if (call.graph.opset < 7 && slopes.shape.size() == 1 && call.input(0).shape.size() > 2)
        slopes.shape.resize(call.input(0).shape.size() - 1);
    return leaky(call, slopes);
}

Results add(Call& call) {
    Tensor sum = call.input(0);
    for (std::size_t i = 1; i < call.inputs.size(); ++i)
        sum = elementwise(sum, call.input(i), std::plus<Form>());
    return {sum};
}

Results subtract(Call& call) {
    return {elementwise(call.input(0), call.input(1), std::minus<Form>())};
}

Results negate(Call& call) {
    return {mapped(call.input(0), std::negate<Form>())};
}

Results multiply(Call& call) {
    return {elementwise(call.input(0), call.input(1), [&](const Form& left, const Form& right) {
        return call.builder.product(left, right);
    })};
}

Results divide(Call& call) {
    return {elementwise(call.input(0), call.input(1), [&](const Form& left, const Form& right) {
        if (!right.terms.empty() || right.bias == 0)
            throw InputError("it divides by a signal or by 0");
        Form quotient = left / right.bias;
        if (!call.input(0).is_integer || quotient.bias.get_den() == 1) return quotient;
        call.require_fixed(left);
        call.require_fixed(right);
        return Form(Integer(quotient.bias));
    })};
}

/// Exporters compare integers to fill in the -1 of a shape, and to mask steps past the end.
template <typename Compare>
Results compare(Call& call) {
    if (!call.input(0).is_integer) throw InputError("only integers can be compared");
    return {elementwise(call.input(0), call.input(1), [&](const Form& left, const Form& right) {
        if (left.bias > 0 && right.bias > 0) call.require_fixed(left - right);
        return Form(Compare()(left.bias, right.bias) ? 1 : 0);
    })};
}

/// The inference form. The square root is taken in doubles, which are finer than the file's floats.
Results batch_normalization(Call& call) {
    if (call.integer("training_mode", 0) != 0 || call.integer("is_test", 1) == 0)
        throw InputError("it is in training mode");
    // Only training uses the momentum.
    call.attribute("momentum");
    const Rational epsilon = call.number("epsilon", 1e-5F);
    const Tensor& x = call.input(0);
    for (std::size_t i = 1; i <= 4; ++i)
        shaped_constant(call.input(i), "each statistic", {x.shape[x.plain_axis(1)].length});
    return {generated(x.shape, [&](const Ints& at) {
        const auto given = [&](std::size_t i) { return call.input(i).elements[at[1]].bias; };
        const double deviation = std::sqrt(Rational(given(4) + epsilon).get_d());
        if (!std::isnormal(deviation)) throw InputError("a variance is not a positive number");
        return given(1) / Rational(deviation) * (element_at(x, at) - given(3)) + given(2);
    })};
}

/// As NumPy's matmul.
Tensor matrix_product(Call& call, Tensor left, Tensor right) {
    const bool is_row = left.shape.size() == 1, is_column = right.shape.size() == 1;
    if (is_row) left.shape.insert(left.shape.begin(), Axis{});
    if (is_column) right.shape.emplace_back();
    const std::int64_t inner = left.shape[left.plain_axis(-1)].length;
    if (const std::int64_t other = right.shape[right.plain_axis(-2)].length; other != inner)
        throw InputError("rows of {} meet columns of {}", inner, other);
    for (Tensor* factor : {&left, &right}) {
        for (Form& element : factor->elements) element = call.builder.settled(element);
    }
    Shape rows = left.shape, columns = right.shape;
    rows.end()[-1] = columns.end()[-2] = {};
    std::int64_t products = 0;
    Tensor result = generated(broadcast(rows, columns), [&](const Ints& position) {
        Ints in_left = position, in_right = position;
        Form sum;
        for (std::int64_t k = 0; k < inner; ++k) {
            in_left.end()[-1] = in_right.end()[-2] = k;
            sum += call.builder.product(element_at(left, in_left), element_at(right, in_right));
        }
        check_products(products += std::max(std::ssize(sum.terms), inner));
        return sum;
    });
    if (is_row) result.shape.erase(result.shape.end() - 2);
    if (is_column) result.shape.pop_back();
    result.is_integer = left.is_integer && right.is_integer;
    return result;
}

Results matmul(Call& call) {
    return {matrix_product(call, call.input(0), call.input(1))};
}

Results gemm(Call& call) {
    const auto factor = [&](std::size_t index, const std::string& flag) {
        const Tensor& given = call.input(index);
        if (given.shape.size() != 2) throw InputError("its factors must be matrices");
        return call.integer(flag, 0) != 0 ? transposed(given, {1, 0}) : given;
    };
    const Rational alpha = call.number("alpha", 1);
    const Rational beta = call.number("beta", 1);
    // Early operator sets ask for broadcasting with this attribute. Later ones always broadcast.
    call.attribute("broadcast");
    const Tensor* bias = call.optional_input(2);
    return {elementwise(
        matrix_product(call, factor(0, "transA"), factor(1, "transB")),
        bias != nullptr ? *bias : Tensor{{}, {Form()}},
        [&](const Form& product, const Form& c) { return alpha * product + beta * c; })};
}

Tensor listed(Call& call, const std::string& name, const Rational& otherwise) {
    const Tensor* given = call.setting(name);
    return given != nullptr ? *given : Tensor{{{1}}, {otherwise}};
}

Results scaler(Call& call) {
    return {elementwise(elementwise(call.input(0), listed(call, "offset", 0), std::minus<Form>()),
                        listed(call, "scale", 1),
                        [](const Form& x, const Form& scale) { return scale.bias * x; })};
}

Tensor linear_scores(Call& call, std::int64_t count) {
    Tensor weights = listed(call, "coefficients", 0);
    const std::int64_t features = call.input(0).shape[call.input(0).axis(-1)].length;
    if (count < 1 || count > max_elements || std::ssize(weights.elements) != count * features)
        throw InputError("it needs a coefficient for each feature and result");
    weights.shape = plain_shape({count, features});
    Tensor scores = elementwise(matrix_product(call, call.input(0), transposed(weights, {1, 0})),
                                listed(call, "intercepts", 0), std::plus<Form>());
    const std::string after = call.text("post_transform", "NONE");
    if (after == "NONE") return scores;
    if (after == "SOFTMAX") return softmax(call, scores, {scores.axis(-1)});
    if (after != "LOGISTIC")
        throw InputError("the post_transform {} is not supported", in_quotes(after));
    return mapped(scores,
                  [&](const Form& x) { return Activation{UnitKind::sigmoid}(call.builder, x); });
}

Results linear_regressor(Call& call) {
    return {linear_scores(call, call.integer("targets", 1))};
}

Results linear_classifier(Call& call) {
    if (!call.node.outputs[0].empty())
        throw InputError("its label is not a real number; choose its scores with `outputs`");
    // This attribute changes nothing that post_transform does not already say.
    call.attribute("multi_class");
    const Attribute* names = call.attribute("classlabels_strings");
    const std::size_t numbers = call.integers("classlabels_ints", {}).size();
    return {{}, linear_scores(call, names != nullptr ? names->texts.size() : numbers)};
}

/// scikit-learn's exporter puts an L1 Normalizer after a softmax, where it changes nothing.
Results normalizer(Call& call) {
    const Tensor& scores = call.input(0);
    for (const Node& maker : call.graph.nodes) {
        const auto after = maker.attributes.find("post_transform");
        if (after != maker.attributes.end() && maker.outputs.back() == call.node.inputs[0] &&
            after->second.texts == std::vector<std::string>{"SOFTMAX"} &&
            call.text("norm", "MAX") == "L1")
            return {scores};
    }
    throw InputError("it divides by a signal; choose its input with `outputs`");
}

}  // namespace

Operators layer_operators() {
    return {{"Add", add},
            {"BatchNormalization", batch_normalization},
            {"Clip", clip},
            {"Div", divide},
            {"Equal", compare<std::equal_to<>>},
            {"Gemm", gemm},
            {"Greater", compare<std::greater<>>},
            {"HardSigmoid", hard_sigmoid},
            {"LeakyRelu", leaky_relu},
            {"Less", compare<std::less<>>},
            {"MatMul", matmul},
            {"Mul", multiply},
            {"Neg", negate},
            {"PRelu", prelu},
            {"Relu", relu},
            {"Sigmoid", curve<UnitKind::sigmoid>},
            {"Sub", subtract},
            {"Sum", add},
            {"Tanh", curve<UnitKind::tanh>},
            {"ai.onnx.ml.LinearClassifier", linear_classifier},
            {"ai.onnx.ml.LinearRegressor", linear_regressor},
            {"ai.onnx.ml.Normalizer", normalizer},
            {"ai.onnx.ml.Scaler", scaler}};
}

}  // namespace satlin::onnx_import
