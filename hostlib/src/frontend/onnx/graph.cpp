#include "frontend/onnx/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace satlin::onnx_import {

bool Tensor::is_constant() const {
    return std::ranges::all_of(elements, [](const Form& form) { return form.terms.empty(); });
}

bool Tensor::has_time() const {
    return std::ranges::count(shape, Role::time, &Axis::role) > 0;
}

Ints Tensor::integers() const {
    if (!is_integer || !is_constant())
        throw InputError("a shape, axis or index is not a constant integer");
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

std::size_t Tensor::plain_axis(std::int64_t number) const {
    const std::size_t place = axis(number);
    if (shape[place].role == Role::batch) throw InputError("it mixes the rows of a batch");
    if (shape[place].role == Role::time && shape[place].length > 1)
        throw InputError("it works across all the steps of a sequence, which cannot stream");
    return place;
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

void check_products(std::int64_t count) {
    if (count > max_elements)
        throw LimitError("a layer may take at most {} products", max_elements);
}

Ints counting(std::size_t count) {
    Ints numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

Tensor integer_list(const Ints& values) {
    return {{{std::ssize(values)}}, {values.begin(), values.end()}, true};
}

const Tensor& shaped_constant(const Tensor& tensor, const char* name, const Ints& lengths) {
    if (!tensor.is_constant() || lengths_of(tensor.shape) != lengths ||
        std::ranges::any_of(tensor.shape, &Axis::is_outer))
        throw InputError("{} must be a constant of shape [{}]", name, fmt::join(lengths, ", "));
    return tensor;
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
    const auto is_unit = [](const Axis& axis) { return axis.length == 1 && !axis.is_outer(); };
    for (std::size_t i = 0; i < right.size(); ++i) {
        Axis& axis = shape[left.size() - right.size() + i];
        if (is_unit(axis)) axis = right[i];
        if (is_unit(right[i])) continue;
        if (axis.role != right[i].role)
            throw InputError(
                "it treats the steps of a sequence or the rows of a batch differently");
        if (axis.length != right[i].length)
            throw InputError("axes of lengths {} and {} do not match", axis.length,
                             right[i].length);
    }
    for (const Role role : {Role::batch, Role::time}) {
        if (std::ranges::count(shape, role, &Axis::role) > 1)
            throw InputError("it mixes different steps of a sequence or rows of a batch");
    }
    return shape;
}

Shape shape_beside(const Tensor& tensor, const Shape& other) {
    Tensor alike{tensor.shape};
    auto beside = other.rbegin();
    for (auto axis = alike.shape.rbegin(); axis != alike.shape.rend() && beside != other.rend();
         ++axis, ++beside) {
        if (beside->is_outer() && !axis->is_outer() && axis->length == beside->length)
            *axis = *beside;
    }
    if (alike.shape == tensor.shape) return alike.shape;
    alike = generated(alike.shape, [&](const Ints& at) { return element_at(tensor, at); });
    bool repeats = true;
    for_each_position(tensor.shape, [&](const Ints& at) {
        repeats = repeats && element_at(tensor, at) == element_at(alike, at);
    });
    return repeats ? alike.shape : tensor.shape;
}

Tensor transposed(const Tensor& source, const Ints& order) {
    Shape shape;
    for (const std::int64_t place : order) shape.push_back(source.shape[place]);
    Ints origin(order.size());
    const auto element = [&](const Ints& position) {
        for (std::size_t i = 0; i < order.size(); ++i) origin[order[i]] = position[i];
        return element_at(source, origin);
    };
    return generated(shape, element, source.is_integer);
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

std::string Call::text(const std::string& name, const std::string& otherwise) {
    const Attribute* found = attribute(name);
    if (found != nullptr && found->texts.size() != 1)
        throw InputError("the attribute '{}' must be one string", name);
    return found == nullptr ? otherwise : found->texts[0];
}

const Tensor* Call::setting(const std::string& name, std::size_t index) {
    const Attribute* found = attribute(name);
    return found == nullptr ? optional_input(index) : &found->numbers;
}

Ints Call::integers(const std::string& name, const Ints& otherwise, std::size_t index) {
    const Tensor* given = setting(name, index);
    return given != nullptr ? given->integers() : otherwise;
}

void Call::require_fixed(const Form& integer) const {
    if (builder.is_open() && abs(integer.bias) > open_length / (2 * max_stride)) {
        throw InputError(
            "it depends on the length of a sequence, which the file leaves open; export the model "
            "with a fixed length");
    }
}

}  // namespace satlin::onnx_import
