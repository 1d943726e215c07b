#include <algorithm>
#include <numeric>

#include "frontend/onnx/graph.hpp"

namespace satlin::onnx_import {
namespace {

constexpr const char* only_last = "of the steps of a sequence, only the last can be picked";

/// A tensor whose element at each position is the source's at `origin(position)`.
template <typename Origin>
Tensor rearranged(const Tensor& source, Shape shape, const Origin& origin) {
    Tensor result{std::move(shape), {}, source.is_integer, source.last_of};
    for_each_position(result.shape, [&](const Ints& position) {
        result.elements.push_back(element_at(source, origin(position)));
    });
    return result;
}

Ints counting(std::size_t count) {
    Ints numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

/// Keeps these positions of an axis. Negative ones count from the end.
Tensor picked(Tensor source, std::size_t place, const Ints& indices) {
    const Axis axis = source.shape[place];
    Shape shape = source.shape;
    shape[place] = {std::ssize(indices)};
    if (axis.outer) {
        if (indices != Ints{-1} && (axis.open || indices != Ints{axis.length - 1}))
            throw InputError("{}", only_last);
        if (axis.open || axis.length > 1) {
            if (source.last_of) throw InputError("it picks one row of a batch");
            source.last_of = axis.outer;
        }
    }
    for (const std::int64_t index : indices) {
        if (index < -axis.length || index >= axis.length)
            throw InputError("the index {} is outside an axis of length {}", index, axis.length);
    }
    return rearranged(source, shape, [&](Ints position) {
        const std::int64_t index = indices[position[place]];
        position[place] = index < 0 ? index + axis.length : index;
        return position;
    });
}

Results gather(Call& call) {
    const std::size_t place = call.input(0).axis(call.integer("axis", 0));
    const Tensor& indices = call.input(1);
    Tensor result = picked(call.input(0), place, indices.integers());
    result.shape.insert(result.shape.erase(result.shape.begin() + place), indices.shape.begin(),
                        indices.shape.end());
    return {result};
}

Ints slice_indices(std::int64_t length, std::int64_t start, std::int64_t end, std::int64_t step) {
    if (step == 0) throw InputError("a step is 0");
    const auto placed = [&](std::int64_t index, std::int64_t least) {
        return std::max(least, std::min(index < 0 ? index + length : index, length - (step < 0)));
    };
    Ints indices;
    end = placed(end, step < 0 ? -1 : 0);
    step = std::clamp(step, -length - 1, length + 1);
    for (std::int64_t i = placed(start, 0); length > 0 && (step > 0 ? i < end : i > end); i += step)
        indices.push_back(i);
    return indices;
}

Tensor sliced(Tensor source, std::size_t place, std::int64_t start, std::int64_t end,
              std::int64_t step) {
    const Axis axis = source.shape[place];
    if (!axis.outer)
        return picked(std::move(source), place, slice_indices(axis.length, start, end, step));
    if (step != 1 || end < (axis.open ? INT32_MAX : axis.length)) throw InputError("{}", only_last);
    return start == 0 ? source : picked(std::move(source), place, {start});
}

Results slice(Call& call) {
    const auto list = [&](const std::string& name, std::size_t index, const Ints& otherwise) {
        const Tensor* given = call.setting(name, index);
        return given != nullptr ? given->integers() : otherwise;
    };
    const Ints starts = list("starts", 1, {});
    const Ints ends = list("ends", 2, {});
    const Ints axes = list("axes", 3, counting(starts.size()));
    const Ints steps = list("steps", 4, Ints(starts.size(), 1));
    if (ends.size() != starts.size() || axes.size() != starts.size() ||
        steps.size() != starts.size())
        throw InputError("starts, ends, axes and steps differ in length");
    Tensor result = call.input(0);
    for (std::size_t i = 0; i < starts.size(); ++i)
        result = sliced(result, result.axis(axes[i]), starts[i], ends[i], steps[i]);
    return {result};
}

Results shape_of(Call& call) {
    return {sliced(integer_list(lengths_of(call.input(0).shape)), 0, call.integer("start", 0),
                   call.integer("end", INT64_MAX), 1)};
}

Results transpose(Call& call) {
    const Tensor& source = call.input(0);
    const Ints straight = counting(source.shape.size());
    const Attribute* given = call.attribute("perm");
    const Ints order =
        given != nullptr ? given->numbers.integers() : Ints(straight.rbegin(), straight.rend());
    if (!std::ranges::is_permutation(order, straight))
        throw InputError("'perm' is not a permutation of the axes");
    Shape shape;
    for (const std::int64_t place : order) shape.push_back(source.shape[place]);
    return {rearranged(source, shape, [&](const Ints& position) {
        Ints origin(position.size());
        for (std::size_t i = 0; i < order.size(); ++i) origin[order[i]] = position[i];
        return origin;
    })};
}

Results squeeze(Call& call) {
    const Tensor& source = call.input(0);
    const Tensor* axes = call.setting("axes", 1);
    std::set<std::size_t> places;
    for (const std::int64_t number : axes != nullptr ? axes->integers() : Ints{})
        places.insert(source.axis(number));
    Tensor result = source;
    result.shape.clear();
    for (std::size_t i = 0; i < source.shape.size(); ++i) {
        const Axis& axis = source.shape[i];
        if (places.contains(i) && axis.length != 1)
            throw InputError("axis {} is not of length 1", i);
        if (axes != nullptr ? !places.contains(i) : axis.length != 1 || axis.open)
            result.shape.push_back(axis);
    }
    return {result};
}

Results unsqueeze(Call& call) {
    const Tensor* axes = call.setting("axes", 1);
    if (axes == nullptr) throw InputError("it has no axes");
    Tensor result = call.input(0);
    const Tensor grown{Shape(result.shape.size() + axes->elements.size())};
    std::set<std::size_t> places;
    for (const std::int64_t number : axes->integers()) {
        if (!places.insert(grown.axis(number)).second) throw InputError("an axis is given twice");
    }
    for (const std::size_t place : places)
        result.shape.insert(result.shape.begin() + place, Axis{});
    return {result};
}

Integer product_of(const Ints& lengths) {
    Integer product = 1;
    for (const std::int64_t length : lengths) product *= length;
    return product;
}

/// An outer axis goes to the new axis that has its length and as many elements before it. One of
/// length 1 may vanish.
Tensor reshaped(Tensor tensor, const Ints& lengths) {
    if (product_of(lengths) != product_of(lengths_of(tensor.shape)))
        throw InputError("the new shape has another number of elements");
    Shape shape = plain_shape(lengths);
    Integer before = 1;
    for (const Axis& axis : tensor.shape) {
        bool is_placed = !axis.outer;
        Integer passed = 1;
        for (std::size_t i = 0; i < shape.size() && !is_placed; passed *= lengths[i++]) {
            is_placed = passed == before && !shape[i].outer && lengths[i] == axis.length;
            if (is_placed) shape[i] = axis;
        }
        if (!is_placed && axis.length > 1)
            throw InputError("it merges or splits the steps of a sequence or the rows of a batch");
        before *= axis.length;
    }
    tensor.shape = shape;
    return tensor;
}

std::int64_t as_length(const Integer& length) {
    if (!length.fits_slong_p()) throw LimitError("an axis is too long");
    return length.get_si();
}

Results reshape(Call& call) {
    const Ints old = lengths_of(call.input(0).shape);
    Ints lengths = call.input(1).integers();
    const bool zero_copies = call.integer("allowzero", 0) == 0;
    for (std::size_t i = 0; i < std::min(lengths.size(), old.size()); ++i) {
        if (lengths[i] == 0 && zero_copies) lengths[i] = old[i];
    }
    const auto rest = std::ranges::find(lengths, -1);
    if (const Integer known = -product_of(lengths); rest != lengths.end() && known > 0)
        *rest = as_length(product_of(old) / known);
    return {reshaped(call.input(0), lengths)};
}

Results flatten(Call& call) {
    const Tensor& source = call.input(0);
    const Ints old = lengths_of(source.shape);
    const std::int64_t number = call.integer("axis", 1);
    const auto cut = number == std::ssize(old) ? old.end() : old.begin() + source.axis(number);
    return {reshaped(source, {as_length(product_of({old.begin(), cut})),
                              as_length(product_of({cut, old.end()}))})};
}

Tensor joined(const Tensor& left, const Tensor& right, std::size_t place) {
    if (left.shape.size() != right.shape.size()) throw InputError("the inputs' ranks differ");
    if (left.shape[place].outer || right.shape[place].outer)
        throw InputError("it joins along the steps of a sequence or the rows of a batch");
    const std::int64_t first = left.shape[place].length;
    Shape shape = left.shape;
    Shape other = right.shape;
    shape[place].length = other[place].length = first + right.shape[place].length;
    if (lengths_of(shape) != lengths_of(other)) throw InputError("the inputs' shapes differ");
    Tensor result = combination(left, right, broadcast(shape, other));
    for_each_position(result.shape, [&](Ints position) {
        const bool is_left = position[place] < first;
        if (!is_left) position[place] -= first;
        result.elements.push_back(element_at(is_left ? left : right, position));
    });
    return result;
}

Results concat(Call& call) {
    Tensor result = call.input(0);
    const std::size_t place = result.axis(call.integer("axis", std::nullopt));
    for (std::size_t i = 1; i < call.inputs.size(); ++i)
        result = joined(result, call.input(i), place);
    return {result};
}

Tensor expanded(const Tensor& source, const Ints& lengths) {
    Shape shape = plain_shape(lengths);
    // A length that was read off an outer axis stands for that axis.
    auto own = source.shape.rbegin();
    for (auto axis = shape.rbegin(); axis != shape.rend() && own != source.shape.rend();
         ++axis, ++own) {
        if (own->length == axis->length) *axis = *own;
    }
    return rearranged(source, broadcast(source.shape, shape), std::identity());
}

Results expand(Call& call) {
    return {expanded(call.input(0), call.input(1).integers())};
}

/// An outer axis cannot be repeated, as that would make a longer sequence or batch.
Results tile(Call& call) {
    const Tensor& source = call.input(0);
    const Ints repeats = call.input(1).integers();
    if (repeats.size() != source.shape.size()) throw InputError("it needs a repeat for each axis");
    Shape shape = source.shape;
    for (std::size_t i = 0; i < shape.size(); ++i) {
        if (repeats[i] < 0) throw InputError("a repeat is negative");
        if (shape[i].outer && repeats[i] != 1)
            throw InputError("it repeats the steps of a sequence or the rows of a batch");
        shape[i].length = as_length(product_of({shape[i].length, repeats[i]}));
    }
    return {rearranged(source, shape, [&](Ints position) {
        for (std::size_t i = 0; i < position.size(); ++i) position[i] %= source.shape[i].length;
        return position;
    })};
}

/// Truth values are integers here. PyTorch uses this and `where` to fill in the -1 of a shape.
Results equal(Call& call) {
    const Tensor& left = call.input(0);
    const Tensor& right = call.input(1);
    if (!left.is_integer || !right.is_integer) throw InputError("only integers can be compared");
    Tensor result = combination(left, right, broadcast(left.shape, right.shape));
    for_each_position(result.shape, [&](const Ints& at) {
        result.elements.emplace_back(element_at(left, at) == element_at(right, at) ? 1 : 0);
    });
    return {result};
}

Results where(Call& call) {
    const Tensor& condition = call.input(0);
    const Tensor& left = call.input(1);
    const Tensor& right = call.input(2);
    if (!condition.is_integer) throw InputError("the condition is not a constant truth value");
    Tensor result =
        combination(left, right, broadcast(condition.shape, broadcast(left.shape, right.shape)));
    for_each_position(result.shape, [&](const Ints& at) {
        result.elements.push_back(
            element_at(element_at(condition, at).bias != 0 ? left : right, at));
    });
    return {result};
}

Results constant_of_shape(Call& call) {
    const Attribute* value = call.attribute("value");
    const Tensor fill{{},
                      {value != nullptr ? value->numbers.scalar() : Rational(0)},
                      value != nullptr && value->numbers.is_integer};
    return {expanded(fill, call.input(0).integers())};
}

Results constant(Call& call) {
    for (const char* name : {"value", "value_float", "value_floats", "value_int", "value_ints"}) {
        if (const Attribute* value = call.attribute(name)) return {value->numbers};
    }
    throw InputError("its value is not a dense tensor of numbers");
}

Results identity(Call& call) {
    return {call.input(0)};
}

Results cast(Call& call) {
    // ONNX's numbers for float and double, and for int32 and int64.
    const std::int64_t type = call.integer("to", std::nullopt);
    if (call.input(0).is_integer ? type != 6 && type != 7 : type != 1 && type != 11)
        throw InputError("only casts among float and double, or int32 and int64, are supported");
    return identity(call);
}

}  // namespace

Operators shape_operators() {
    return {{"Cast", cast},           {"Concat", concat},
            {"Constant", constant},   {"ConstantOfShape", constant_of_shape},
            {"Equal", equal},         {"Expand", expand},
            {"Flatten", flatten},     {"Gather", gather},
            {"Identity", identity},   {"Reshape", reshape},
            {"Shape", shape_of},      {"Slice", slice},
            {"Squeeze", squeeze},     {"Tile", tile},
            {"Transpose", transpose}, {"Where", where},
            {"Unsqueeze", unsqueeze}};
}

}  // namespace satlin::onnx_import
