// As the library was built.
#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <onnx/onnx_pb.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "frontend/onnx/graph.hpp"
#include "frontend/text/text.hpp"

namespace satlin::onnx_import {
namespace {

static_assert(std::endian::native == std::endian::little, "ONNX's raw data is little-endian");

template <typename Number>
Form exact_constant(Number value) {
    if constexpr (std::is_integral_v<Number>) {
        return value;
    } else {
        if (std::isnan(value)) throw InputError("a number is NaN");
        if (std::isinf(value)) return value > 0 ? infinite() : Rational(-infinite());
        return Rational(static_cast<double>(value));
    }
}

template <typename Numbers>
Tensor list_of(const Numbers& numbers) {
    Tensor list{.shape = {{std::ssize(numbers)}},
                .is_integer = std::is_integral_v<typename Numbers::value_type>};
    list.elements.reserve(element_count(list.shape));
    for (const auto number : numbers) list.elements.push_back(exact_constant(number));
    return list;
}

/// The numbers are in `field`, or else packed in `raw`.
template <typename Field>
Tensor stored_list(const Field& field, const std::string& raw) {
    using Number = typename Field::value_type;
    if (raw.size() < sizeof(Number)) return list_of(field);
    std::vector<Number> numbers(raw.size() / sizeof(Number));
    std::memcpy(numbers.data(), raw.data(), numbers.size() * sizeof(Number));
    return list_of(numbers);
}

Tensor stored_list(const onnx::TensorProto& proto) {
    switch (proto.data_type()) {
        case onnx::TensorProto::FLOAT:
            return stored_list(proto.float_data(), proto.raw_data());
        case onnx::TensorProto::DOUBLE:
            return stored_list(proto.double_data(), proto.raw_data());
        case onnx::TensorProto::INT32:
            return stored_list(proto.int32_data(), proto.raw_data());
        case onnx::TensorProto::INT64:
            return stored_list(proto.int64_data(), proto.raw_data());
        default:
            throw InputError("a tensor's type is not float, double, int32 or int64");
    }
}

Tensor tensor_of(const onnx::TensorProto& proto) {
    if (proto.data_location() == onnx::TensorProto::EXTERNAL)
        throw InputError("the data is in another file; save the model with its weights inside");
    Tensor tensor = stored_list(proto);
    tensor.shape = plain_shape({proto.dims().begin(), proto.dims().end()});
    if (tensor.elements.size() != element_count(tensor.shape))
        throw InputError("a tensor's data does not fill its shape");
    return tensor;
}

Attribute attribute_of(const onnx::AttributeProto& proto) {
    if (proto.has_t()) return {tensor_of(proto.t())};
    if (proto.has_s()) return {.texts = {proto.s()}};
    if (proto.has_f() || proto.has_i()) {
        Tensor one = proto.has_f() ? list_of(std::vector{proto.f()}) : list_of(Ints{proto.i()});
        one.shape.clear();
        return {one};
    }
    return {proto.floats().empty() ? list_of(proto.ints()) : list_of(proto.floats()),
            {proto.strings().begin(), proto.strings().end()}};
}

Node node_of(const onnx::NodeProto& proto) {
    const bool is_standard = proto.domain().empty() || proto.domain() == "ai.onnx";
    Node node{proto.name(),
              is_standard ? proto.op_type() : proto.domain() + "." + proto.op_type(),
              {proto.input().begin(), proto.input().end()},
              {proto.output().begin(), proto.output().end()}};
    if (node.name.empty() && !node.outputs.empty()) node.name = node.outputs.back();
    with_position([&] { return Position{"node " + in_quotes(node.name)}; },
                  [&] {
                      for (const onnx::AttributeProto& attribute : proto.attribute())
                          node.attributes[attribute.name()] = attribute_of(attribute);
                  });
    return node;
}

void read_input(Graph& graph, const onnx::ValueInfoProto& input) {
    if (!graph.input_lengths.empty()) {
        throw InputError(
            "{} is a second input; a model may have only one, so make any initial state a constant",
            in_quotes(input.name()));
    }
    const auto& type = input.type().tensor_type();
    const bool is_real = type.elem_type() == onnx::TensorProto::FLOAT ||
                         type.elem_type() == onnx::TensorProto::DOUBLE;
    if (!is_real || type.shape().dim().empty())
        throw InputError("the input {} must be floats or doubles, with a shape",
                         in_quotes(input.name()));
    graph.input = input.name();
    for (const auto& dim : type.shape().dim())
        graph.input_lengths.push_back(dim.dim_value() > 0 ? dim.dim_value() : -1);
}

}  // namespace

Graph parse_graph(const std::string& bytes) {
    onnx::ModelProto model;
    if (!model.ParseFromString(bytes) || !model.has_graph())
        throw InputError("this is not an ONNX model, or is cut short");
    Graph graph;
    for (const onnx::TensorProto& constant : model.graph().initializer()) {
        graph.constants[constant.name()] =
            with_position([&] { return Position{in_quotes(constant.name())}; },
                          [&] { return tensor_of(constant); });
    }
    for (const onnx::ValueInfoProto& input : model.graph().input()) {
        if (!graph.constants.contains(input.name())) read_input(graph, input);
    }
    if (graph.input_lengths.empty()) throw InputError("the model has no input");
    for (const onnx::NodeProto& node : model.graph().node()) graph.nodes.push_back(node_of(node));
    for (const onnx::ValueInfoProto& output : model.graph().output())
        graph.outputs.push_back(output.name());
    return graph;
}

}  // namespace satlin::onnx_import
