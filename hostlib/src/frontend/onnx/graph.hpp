#pragma once

// An ONNX graph is run once, on linear forms in place of numbers. Shapes and weights come out as
// constants, and each activation adds units to the Model. One form stands for all the steps of a
// sequence, and a Clock says which steps those are.

#include <map>
#include <set>

#include "frontend/onnx/builder.hpp"
#include "satlin/support/error.hpp"

namespace satlin::onnx_import {

using Ints = std::vector<std::int64_t>;

inline constexpr std::int64_t max_elements = 1 << 22;

enum class Role : std::uint8_t { plain, batch, time };

struct Axis {
    /// 1 for a batch of open size.
    std::int64_t length = 1;
    /// All positions along time or batch are treated alike, so one element stands for them all.
    Role role = Role::plain;
    /// Padding along time, which the length counts and the next convolution supplies.
    std::int64_t zeros_before = 0;
    std::int64_t zeros_after = 0;

    bool is_outer() const { return role != Role::plain; }
    bool is_padded() const { return zeros_before + zeros_after > 0; }
    std::int64_t stored() const { return is_outer() ? 1 : length; }
    auto operator<=>(const Axis&) const = default;
};

using Shape = std::vector<Axis>;

struct Tensor {
    Shape shape;
    /// In row-major order.
    std::vector<Form> elements;
    /// Truth values are integers too.
    bool is_integer = false;

    bool is_constant() const;
    bool has_time() const;
    /// These throw InputError unless the tensor is a constant of that kind.
    Ints integers() const;
    Rational scalar() const;
    /// The place of an axis that may be counted from the end.
    std::size_t axis(std::int64_t number) const;
    /// Likewise, for an operator that works across the axis. It throws if that is time or the
    /// batch.
    std::size_t plain_axis(std::int64_t number) const;
};

/// Stands for infinity, which a limit of Clip may be. It is larger than every double.
Rational infinite();

Shape plain_shape(const Ints& lengths);
Ints lengths_of(const Shape& shape);
/// Throws LimitError past `max_elements`.
std::size_t element_count(const Shape& shape);
/// Throws LimitError if a layer has more than `max_elements` products.
void check_products(std::int64_t count);
/// 0, 1, ... count - 1.
Ints counting(std::size_t count);
Tensor integer_list(const Ints& values);
/// Throws InputError with this name unless the tensor is a constant with these lengths.
const Tensor& shaped_constant(const Tensor& tensor, const char* name, const Ints& lengths);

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

/// The tensor with `element(position)` at each position.
template <typename Element>
Tensor generated(Shape shape, const Element& element, bool is_integer = false) {
    Tensor result{std::move(shape), {}, is_integer};
    result.elements.reserve(element_count(result.shape));
    for_each_position(result.shape, [&](const Ints& position) {
        result.elements.emplace_back(element(position)).normalise();
    });
    return result;
}

/// The element at a position, by NumPy's rules if that has more axes or longer ones.
const Form& element_at(const Tensor& tensor, const Ints& position);
/// Throws InputError if the shapes do not broadcast.
Shape broadcast(const Shape& left, const Shape& right);
/// The tensor's shape for broadcasting with `other`. An axis along which the tensor only repeats
/// itself, as an initial state of zeros does, takes the role of time or batch that `other` has
/// there.
Shape shape_beside(const Tensor& tensor, const Shape& other);
Tensor transposed(const Tensor& source, const Ints& order);

struct Attribute {
    /// An attribute has either numbers or texts.
    Tensor numbers;
    std::vector<std::string> texts;
};

/// A Split is a node for each output, with the attributes `part` and `parts`.
struct Node {
    std::string name;
    std::string op;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    std::map<std::string, Attribute> attributes;
    /// The same for two nodes only if they have the same operator and attributes.
    std::string signature;
};

struct Port {
    std::string name;
    /// -1 where a length is open.
    Ints lengths;
    bool is_real = true;
};

struct Graph {
    std::int64_t opset = INT64_MAX;
    std::vector<Port> inputs;
    std::map<std::string, Tensor> constants;
    std::vector<Node> nodes;
    std::vector<Port> outputs;
    /// Set by the metadata key `satlin.fixed_length`. The Python module writes that if it finds
    /// that a module's export holds only for the length that it was traced at.
    bool needs_all_steps = false;
};

/// The only function that sees protobuf. Throws InputError with the bare cause. Weights that the
/// file does not hold must be in `folder`.
Graph parse_graph(const std::string& bytes, const std::filesystem::path& folder);

/// One node being run.
struct Call {
    const Graph& graph;
    const Node& node;
    /// Null where an optional one is left out.
    std::vector<const Tensor*> inputs;
    Builder& builder;
    /// The inputs' clock, which the operator changes to that of its results. A result with no time
    /// axis has its value at the clock's last tick.
    Clock clock;
    /// The attributes that were read. A node with any other is refused.
    std::set<std::string> honoured;

    const Tensor& input(std::size_t index) const;
    const Tensor* optional_input(std::size_t index) const;
    const Attribute* attribute(const std::string& name);
    std::int64_t integer(const std::string& name, std::optional<std::int64_t> otherwise);
    Rational number(const std::string& name, const Rational& otherwise);
    std::string text(const std::string& name, const std::string& otherwise);
    /// What older operator sets have as an attribute, and newer ones as an input.
    const Tensor* setting(const std::string& name, std::size_t index = SIZE_MAX);
    Ints integers(const std::string& name, const Ints& otherwise, std::size_t index = SIZE_MAX);
    /// Throws InputError if the length of a sequence is open, and this number was computed from it.
    void require_fixed(const Form& integer = open_length) const;
};

/// slope * x + shift, clamped or put through a curve.
struct Activation {
    UnitKind kind = UnitKind::sum;
    std::optional<Rational> low;
    std::optional<Rational> high;
    Rational slope = 1;
    Rational shift = 0;

    Form operator()(Builder& builder, const Form& x, const std::string& part = {}) const;
};

/// The tensor with all the steps of its time axis side by side, as they are at the last.
Tensor spread(Call& call, const Tensor& tensor, std::size_t place);
/// One softmax over all of these axes together.
Tensor softmax(Call& call, const Tensor& tensor, const std::set<std::size_t>& places);

using Results = std::vector<Tensor>;
using Operators = std::map<std::string, Results (*)(Call&)>;

/// The operators that only move elements about.
Operators shape_operators();
/// Those that compute within a step.
Operators layer_operators();
/// Those that work across an axis, which may be time.
Operators window_operators();
Operators recurrent_operators();

}  // namespace satlin::onnx_import
