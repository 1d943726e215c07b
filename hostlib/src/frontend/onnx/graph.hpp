#pragma once

// An ONNX graph is run once, on linear forms in place of numbers. Shapes and weights come out as
// constants, and each activation adds units to the Model.

#include <map>
#include <set>

#include "satlin/model/model.hpp"
#include "satlin/support/error.hpp"

namespace satlin::onnx_import {

using Ints = std::vector<std::int64_t>;

inline constexpr std::int64_t max_elements = 1 << 22;

struct Axis {
    std::int64_t length = 1;
    /// Set if this is one of the input's axes of time and batch, to its place there. All positions
    /// along such an axis are treated alike, so one element stands for them all.
    std::optional<int> outer;
    /// Whether the file leaves the length open. It is then taken as 1.
    bool open = false;

    std::int64_t stored() const { return outer ? 1 : length; }
};

using Shape = std::vector<Axis>;

struct Tensor {
    Shape shape;
    /// In row-major order.
    std::vector<Form> elements;
    bool is_integer = false;
    /// The outer axis of which only the last position is left.
    std::optional<int> last_of;

    bool is_constant() const;
    /// These throw InputError unless the tensor is a constant of that kind.
    Ints integers() const;
    Rational scalar() const;
    /// The place of an axis that may be counted from the end.
    std::size_t axis(std::int64_t number) const;
};

/// Infinities, which limits may be, are read as this, which is past every double.
Rational infinite();

Shape plain_shape(const Ints& lengths);
Ints lengths_of(const Shape& shape);
/// Throws LimitError past `max_elements`.
std::size_t element_count(const Shape& shape);
Tensor integer_list(const Ints& values);

/// Calls `visit` with each stored position, in row-major order.
template <typename Visit>
void for_each_position(const Shape& shape, const Visit& visit) {
    Ints position(shape.size());
    for (std::size_t left = element_count(shape); left > 0; --left) {
        visit(position);
        for (std::size_t i = shape.size(); i-- > 0 && ++position[i] == shape[i].stored();)
            position[i] = 0;
    }
}

/// The element at a position, by NumPy's rules if that has more axes or longer ones.
const Form& element_at(const Tensor& tensor, const Ints& position);
/// Throws InputError if the shapes do not broadcast.
Shape broadcast(const Shape& left, const Shape& right);
/// An empty tensor for what comes of both. Throws InputError if they are of different steps.
Tensor combination(const Tensor& left, const Tensor& right, Shape shape);

struct Attribute {
    /// Whichever it has.
    Tensor numbers;
    std::vector<std::string> texts;
};

struct Node {
    std::string name;
    std::string op;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::map<std::string, Attribute> attributes;
};

struct Graph {
    std::string input;
    /// -1 where a length is open.
    Ints input_lengths;
    std::map<std::string, Tensor> constants;
    std::vector<Node> nodes;
    std::vector<std::string> outputs;
};

/// The only function that sees protobuf. Throws InputError with the bare cause.
Graph parse_graph(const std::string& bytes);

/// One node being run.
struct Call {
    const Node& node;
    /// Null where an optional one is left out.
    std::vector<const Tensor*> inputs;
    Model& model;
    /// The outer axis that the RNNs so far step along.
    std::optional<int>& time;
    /// The attributes that were read. A node with any other is refused.
    std::set<std::string> honoured;

    const Tensor& input(std::size_t index) const;
    const Tensor* optional_input(std::size_t index) const;
    const Attribute* attribute(const std::string& name);
    std::int64_t integer(const std::string& name, std::optional<std::int64_t> otherwise);
    Rational number(const std::string& name, const Rational& otherwise);
    /// What older operator sets have as an attribute, and newer ones as an input.
    const Tensor* setting(const std::string& name, std::size_t index);
};

using Results = std::vector<Tensor>;
using Operators = std::map<std::string, Results (*)(Call&)>;

/// Those that only move elements about.
Operators shape_operators();
/// Those that compute.
Operators layer_operators();

}  // namespace satlin::onnx_import
