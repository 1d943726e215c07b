#include "frontend/onnx/graph.hpp"

#include <algorithm>

namespace satlin::onnx_import {

bool Tensor::is_constant() const {
    return std::ranges::all_of(elements, [](const Form& form) { return form.terms.empty(); });
}

Ints Tensor::integers() const {
    if (!is_integer) throw InputError("a shape, axis or index is not a constant integer");
    Ints values;
    for (const Form& element : elements) {
        const Integer value = floor(element.bias);
        if (!value.fits_slong_p()) throw InputError("an integer is past 64 bits");
        values.push_back(value.get_si());
    }
    return values;
}

Rational Tensor::scalar() const {
    if (elements.size() != 1 || !is_constant()) throw InputError("a setting is not one constant");
    return elements[0].bias;
}

std::size_t Tensor::axis(std::int64_t number) const {
    const std::int64_t rank = std::ssize(shape);
    if (number < -rank || number >= rank)
        throw InputError("there is no axis {} in a tensor of rank {}", number, rank);
    return number < 0 ? number + rank : number;
}

Rational infinite() {
    return scaled(1, 1024);
}

Shape plain_shape(const Ints& lengths) {
    Shape shape;
    for (const std::int64_t length : lengths) {
        if (length < 0) throw InputError("an axis has the length {}", length);
        shape.push_back({length});
    }
    return shape;
}

Ints lengths_of(const Shape& shape) {
    Ints lengths(shape.size());
    std::ranges::transform(shape, lengths.begin(), &Axis::length);
    return lengths;
}

std::size_t element_count(const Shape& shape) {
    std::int64_t count = 1;
    for (const Axis& axis : shape) {
        if (axis.stored() > max_elements || (count *= axis.stored()) > max_elements)
            throw LimitError("a tensor may have at most {} elements", max_elements);
    }
    return count;
}

Tensor integer_list(const Ints& values) {
    return {{{std::ssize(values)}}, {values.begin(), values.end()}, true};
}

const Form& element_at(const Tensor& tensor, const Ints& position) {
    const std::size_t skipped = position.size() - tensor.shape.size();
    std::size_t offset = 0;
    for (std::size_t i = 0; i < tensor.shape.size(); ++i) {
        const std::int64_t stored = tensor.shape[i].stored();
        offset = offset * stored + (stored == 1 ? 0 : position[skipped + i]);
    }
    return tensor.elements[offset];
}

Shape broadcast(const Shape& left, const Shape& right) {
    if (left.size() < right.size()) return broadcast(right, left);
    Shape shape = left;
    const auto is_unit = [](const Axis& axis) { return axis.length == 1 && !axis.outer; };
    for (std::size_t i = 0; i < right.size(); ++i) {
        Axis& axis = shape[left.size() - right.size() + i];
        if (is_unit(axis)) axis = right[i];
        if (is_unit(right[i])) continue;
        if (axis.outer != right[i].outer)
            throw InputError(
                "it treats the steps of a sequence or the rows of a batch differently");
        if (axis.length != right[i].length)
            throw InputError("axes of lengths {} and {} do not match", axis.length,
                             right[i].length);
    }
    return shape;
}

Tensor combination(const Tensor& left, const Tensor& right, Shape shape) {
    if (left.is_integer != right.is_integer) throw InputError("it mixes integers and reals");
    if (left.last_of != right.last_of && !left.is_constant() && !right.is_constant())
        throw InputError("it mixes a sequence's last step with its other steps");
    std::set<int> seen;
    for (const Axis& axis : shape) {
        if (axis.outer && !seen.insert(*axis.outer).second)
            throw InputError("it mixes different steps of a sequence or rows of a batch");
    }
    return {
        std::move(shape), {}, left.is_integer, left.is_constant() ? right.last_of : left.last_of};
}

const Tensor* Call::optional_input(std::size_t index) const {
    return index < inputs.size() ? inputs[index] : nullptr;
}

const Tensor& Call::input(std::size_t index) const {
    const Tensor* tensor = optional_input(index);
    if (tensor == nullptr) throw InputError("input {} is missing", index + 1);
    return *tensor;
}

const Attribute* Call::attribute(const std::string& name) {
    honoured.insert(name);
    const auto found = node.attributes.find(name);
    return found == node.attributes.end() ? nullptr : &found->second;
}

std::int64_t Call::integer(const std::string& name, std::optional<std::int64_t> otherwise) {
    const Attribute* found = attribute(name);
    if (found == nullptr && otherwise) return *otherwise;
    if (found == nullptr || found->numbers.elements.size() != 1)
        throw InputError("the attribute '{}' must be one integer", name);
    return found->numbers.integers()[0];
}

Rational Call::number(const std::string& name, const Rational& otherwise) {
    const Attribute* found = attribute(name);
    return found == nullptr ? otherwise : found->numbers.scalar();
}

const Tensor* Call::setting(const std::string& name, std::size_t index) {
    const Attribute* found = attribute(name);
    return found == nullptr ? optional_input(index) : &found->numbers;
}

}  // namespace satlin::onnx_import
