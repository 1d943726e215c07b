// These must match the definitions that Debian's libonnx was built with.
#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <onnx/onnx_pb.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "frontend/onnx/graph.hpp"
#include "frontend/text/text.hpp"
#include "satlin/formats/text_file.hpp"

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

/// The bytes of a tensor that is in another file. That file must be in the model's folder, or a
/// hostile model could read any file as its weights.
std::string external_bytes(const onnx::TensorProto& proto, std::size_t size,
                           const std::filesystem::path& folder) {
    std::map<std::string, std::string> entries{{"offset", "0"}, {"length", std::to_string(size)}};
    for (const auto& entry : proto.external_data()) entries[entry.key()] = entry.value();
    const std::filesystem::path path = folder / entries["location"];
    std::error_code failure;
    if (weakly_canonical(path, failure).parent_path() != canonical(folder, failure))
        throw InputError("its data, in {}, is not beside the model",
                         in_quotes(entries["location"]));
    if (!is_regular_file(path, failure))
        throw InputError("its data is in {}, which is missing", in_quotes(path.string()));
    std::string bytes(size, '\0');
    if (parse_count(entries["length"]) != size ||
        !open_input(path).seekg(parse_count(entries["offset"])).read(bytes.data(), ssize(bytes)))
        throw InputError("its data in {} does not fill its shape", in_quotes(path.string()));
    return bytes;
}

/// The numbers are in `field`, or else packed as `Number`s.
template <typename Number, typename Field>
Tensor stored_tensor(const onnx::TensorProto& proto, const Field& field,
                     const std::filesystem::path& folder) {
    const Shape shape = plain_shape({proto.dims().begin(), proto.dims().end()});
    const std::string raw =
        proto.data_location() == onnx::TensorProto::EXTERNAL
            ? external_bytes(proto, element_count(shape) * sizeof(Number), folder)
            : proto.raw_data();
    std::vector<Number> numbers(raw.size() / sizeof(Number));
    if (!numbers.empty()) std::memcpy(numbers.data(), raw.data(), numbers.size() * sizeof(Number));
    Tensor tensor = numbers.empty() ? list_of(field) : list_of(numbers);
    if (tensor.elements.size() != element_count(shape))
        throw InputError("a tensor's data does not fill its shape");
    tensor.shape = shape;
    return tensor;
}

Tensor tensor_of(const onnx::TensorProto& proto, const std::filesystem::path& folder) {
    switch (proto.data_type()) {
        case onnx::TensorProto::FLOAT:
            return stored_tensor<float>(proto, proto.float_data(), folder);
        case onnx::TensorProto::DOUBLE:
            return stored_tensor<double>(proto, proto.double_data(), folder);
        case onnx::TensorProto::BOOL:
            return stored_tensor<std::uint8_t>(proto, proto.int32_data(), folder);
        case onnx::TensorProto::INT32:
            return stored_tensor<std::int32_t>(proto, proto.int32_data(), folder);
        case onnx::TensorProto::INT64:
            return stored_tensor<std::int64_t>(proto, proto.int64_data(), folder);
        default:
            throw InputError("a tensor's type is not float, double, int32, int64 or bool");
    }
}

Attribute attribute_of(const onnx::AttributeProto& proto, const std::filesystem::path& folder) {
    if (proto.has_t()) return {tensor_of(proto.t(), folder)};
    if (proto.has_s()) return {.texts = {proto.s()}};
    if (proto.has_f() || proto.has_i()) {
        Tensor one = proto.has_f() ? list_of(std::vector{proto.f()}) : list_of(Ints{proto.i()});
        one.shape.clear();
        return {one};
    }
    return {proto.floats().empty() ? list_of(proto.ints()) : list_of(proto.floats()),
            {proto.strings().begin(), proto.strings().end()}};
}

bool is_standard(const std::string& domain) {
    return domain.empty() || domain == "ai.onnx";
}

void add_node(Graph& graph, const onnx::NodeProto& proto, const std::filesystem::path& folder) {
    Node node{
        proto.name(),
        is_standard(proto.domain()) ? proto.op_type() : proto.domain() + "." + proto.op_type(),
        {proto.input().begin(), proto.input().end()}};
    if (node.name.empty() && !proto.output().empty()) node.name = *proto.output().rbegin();
    onnx::NodeProto bare;
    bare.set_op_type(node.op);
    *bare.mutable_attribute() = proto.attribute();
    node.signature = bare.SerializeAsString();
    with_position([&] { return Position{"node " + in_quotes(node.name)}; },
                  [&] {
                      for (const onnx::AttributeProto& attribute : proto.attribute())
                          node.attributes[attribute.name()] = attribute_of(attribute, folder);
                  });
    if (node.op != "Split") {
        node.outputs.assign(proto.output().begin(), proto.output().end());
        graph.nodes.push_back(std::move(node));
        return;
    }
    // An unrolled graph splits a large tensor into every step, and one copy at a time is enough.
    for (int i = 0; i < proto.output_size(); ++i) {
        Node& part = graph.nodes.emplace_back(node);
        part.outputs = {proto.output(i)};
        part.attributes["part"] = {integer_list({i})};
        part.attributes["parts"] = {integer_list({proto.output_size()})};
        part.signature += fmt::format(" {} of {}", i, proto.output_size());
    }
}

Port port_of(const onnx::ValueInfoProto& proto) {
    const auto& type = proto.type().tensor_type();
    Port port{.name = proto.name(),
              .is_real = type.elem_type() == onnx::TensorProto::FLOAT ||
                         type.elem_type() == onnx::TensorProto::DOUBLE ||
                         type.elem_type() == onnx::TensorProto::UNDEFINED};
    for (const auto& dim : type.shape().dim())
        port.lengths.push_back(dim.dim_value() > 0 ? dim.dim_value() : -1);
    return port;
}

}  // namespace

Graph parse_graph(const std::string& bytes, const std::filesystem::path& folder) {
    onnx::ModelProto model;
    if (!model.ParseFromString(bytes) || !model.has_graph())
        throw InputError("this is not an ONNX model, or is cut short");
    Graph graph;
    for (const auto& imported : model.opset_import()) {
        if (is_standard(imported.domain())) graph.opset = imported.version();
    }
    for (const auto& entry : model.metadata_props())
        graph.needs_all_steps |= entry.key() == "satlin.fixed_length";
    for (const onnx::TensorProto& constant : model.graph().initializer()) {
        graph.constants[constant.name()] =
            with_position([&] { return Position{in_quotes(constant.name())}; },
                          [&] { return tensor_of(constant, folder); });
    }
    for (const onnx::ValueInfoProto& input : model.graph().input()) {
        if (!graph.constants.contains(input.name())) graph.inputs.push_back(port_of(input));
    }
    for (const onnx::NodeProto& node : model.graph().node()) add_node(graph, node, folder);
    for (const onnx::ValueInfoProto& output : model.graph().output())
        graph.outputs.push_back(port_of(output));
    return graph;
}

}  // namespace satlin::onnx_import
