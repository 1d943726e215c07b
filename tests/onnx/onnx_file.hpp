#pragma once

// As the library was built.
#define ONNX_ML 1
#define ONNX_NAMESPACE onnx
#include <onnx/onnx_pb.h>

#include <numeric>

#include "model/model_checks.hpp"
#include "support/model_stepper.hpp"

namespace satlin::model_tests {

using Dims = std::vector<std::int64_t>;

/// A graph from "x" to "y".
class OnnxFile {
public:
    explicit OnnxFile(const Dims& dims) { input("x", dims).output("y"); }

    /// -1 leaves a length open.
    OnnxFile& input(const std::string& name, const Dims& dims) {
        onnx::ValueInfoProto* added = model_.mutable_graph()->add_input();
        added->set_name(name);
        auto* type = added->mutable_type()->mutable_tensor_type();
        type->set_elem_type(onnx::TensorProto::FLOAT);
        for (const std::int64_t dim : dims) type->mutable_shape()->add_dim()->set_dim_value(dim);
        return *this;
    }
    OnnxFile& output(const std::string& name) {
        model_.mutable_graph()->add_output()->set_name(name);
        return *this;
    }

    /// Sixteenths from -1 to 1.
    std::string weights(const Dims& dims, std::mt19937& random) {
        return reals(
            dims,
            random_values(std::reduce(dims.begin(), dims.end(), 1L, std::multiplies()), random));
    }
    std::string reals(const Dims& dims, const Values& values) {
        onnx::TensorProto& tensor = constant(dims, onnx::TensorProto::FLOAT);
        for (const double value : values) tensor.add_float_data(static_cast<float>(value));
        return tensor.name();
    }
    std::string integer(std::int64_t value) {
        onnx::TensorProto& tensor = constant({}, onnx::TensorProto::INT64);
        tensor.add_int64_data(value);
        return tensor.name();
    }
    std::string integers(const Dims& values) {
        onnx::TensorProto& tensor = constant({std::ssize(values)}, onnx::TensorProto::INT64);
        for (const std::int64_t value : values) tensor.add_int64_data(value);
        return tensor.name();
    }
    OnnxFile& node(const std::string& op, const std::vector<std::string>& inputs,
                   const std::vector<std::string>& outputs) {
        node_ = model_.mutable_graph()->add_node();
        node_->set_op_type(op);
        for (const std::string& name : inputs) node_->add_input(name);
        for (const std::string& name : outputs) node_->add_output(name);
        return *this;
    }
    /// Of the last node.
    onnx::AttributeProto& attribute(const std::string& name) {
        onnx::AttributeProto* added = node_->add_attribute();
        added->set_name(name);
        return *added;
    }
    /// Adds a node with one output and with integers for attributes, and returns the output.
    std::string op(const std::string& name, const std::vector<std::string>& inputs,
                   const std::map<std::string, Dims>& attributes = {}) {
        node(name, inputs, {"v" + std::to_string(model_.graph().node_size())});
        for (const auto& [key, values] : attributes)
            attribute(key).mutable_ints()->Add(values.begin(), values.end());
        return node_->output(0);
    }
    std::string slice(const std::string& from, std::int64_t axis, std::int64_t start,
                      std::int64_t end, std::int64_t step = 1) {
        return op("Slice",
                  {from, integers({start}), integers({end}), integers({axis}), integers({step})});
    }

    std::string bytes() const { return model_.SerializeAsString(); }
    Model read(const OnnxOptions& options = {}) const {
        return read_onnx(bytes(), "m.onnx", options);
    }
    Model read_as(const std::string& result, const OnnxOptions& options = {}) const {
        OnnxFile whole = *this;
        return whole.node("Identity", {result}, {"y"}).read(options);
    }

    onnx::TensorProto& constant(const Dims& dims, int type) {
        onnx::TensorProto* tensor = model_.mutable_graph()->add_initializer();
        tensor->set_name("c" + std::to_string(model_.graph().initializer_size()));
        tensor->set_data_type(type);
        for (const std::int64_t dim : dims) tensor->add_dims(dim);
        return *tensor;
    }

private:
    onnx::ModelProto model_;
    onnx::NodeProto* node_ = nullptr;
};

inline Signals random_rows(std::size_t count, std::size_t width, std::mt19937& random) {
    Signals rows(count);
    for (Values& row : rows) row = random_values(width, random);
    return rows;
}

inline Values flattened(const Signals& rows) {
    Values all;
    for (const Values& row : rows) all.insert(all.end(), row.begin(), row.end());
    return all;
}

inline Signals stepped(const Model& model, const Signals& rows) {
    return testing::ModelStepper(model).run(rows);
}

/// What `build(file, x)` gives for a constant x. That has no time axis, so no delay, gate or state
/// has a part in the result.
template <typename Build>
Values without_time(const Signals& rows, const Build& build) {
    OnnxFile file({1});
    const Dims dims{1, std::ssize(rows), std::ssize(rows[0])};
    return stepped(file.read_as(build(file, file.reals(dims, flattened(rows)))), {{0}})[0];
}

}  // namespace satlin::model_tests
