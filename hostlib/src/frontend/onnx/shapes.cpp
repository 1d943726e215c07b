#include <algorithm>
#include <numeric>

#include "frontend/onnx/graph.hpp"

namespace satlin::onnx_import {
namespace {

/// A tensor whose element at each position is the source's at `origin(position)`.
template <typename Origin>
Tensor rearranged(const Tensor& source, Shape shape, const Origin& origin) {
    return generated(
        std::move(shape), [&](const Ints& at) { return element_at(source, origin(at)); },
        source.is_integer);
}

/// Keeps these positions of an axis. Negative ones count from the end.
Tensor picked(Call& call, const Tensor& source, std::size_t place, Ints indices) {
    const Axis axis = source.shape[place];
    if (axis.role == Role::batch) throw InputError("it picks rows of a batch");
    for (std::int64_t& index : indices) {
        if (index < -axis.length || index >= axis.length)
            throw InputError("the index {} is outside an axis of length {}", index, axis.length);
        // After y[:, 9] of 10, or an unrolled loop, the file cannot say which steps are meant at
        // another length.
        if (axis.role == Role::time && axis.length > 1 && index != -1)
            call.builder.model.needs_all_steps = true;
        if (index < 0) index += axis.length;
    }
    if (axis.role == Role::time && indices.size() != 1)
        return picked(call, spread(call, source, place), place, indices);
    if (axis.role == Role::time && indices[0] < axis.length - 1) {
        call.require_fixed();
        call.clock.end = call.clock.first + indices[0] * call.clock.stride + 1;
    }
    Shape shape = source.shape;
    shape[place] = {std::ssize(indices)};
    return rearranged(source, shape, [&](Ints position) {
        position[place] = indices[position[place]];
        return position;
    });
}

Results gather(Call& call) {
    const std::size_t place = call.input(0).axis(call.integer("axis", 0));
    const Tensor& indices = call.input(1);
    if (std::ranges::any_of(indices.shape, &Axis::is_outer))
        throw InputError("the indices must be constants");
    Tensor result = picked(call, call.input(0), place, indices.integers());
    result.shape.insert(result.shape.erase(result.shape.begin() + place), indices.shape.begin(),
                        indices.shape.end());
    return {result};
}

Tensor sliced(Call& call, const Tensor& source, std::size_t place, std::int64_t start,
              std::int64_t end, std::int64_t step) {
    if (step == 0) throw InputError("a step is 0");
    const std::int64_t length = source.shape[place].length;
    const Role role = source.shape[place].role;
    // An open batch has one row here, which must not hide that others would be dropped.
    if (role == Role::batch && start == 0 && step == 1 && end >= std::max<std::int64_t>(length, 2))
        return source;
    const auto placed = [&](std::int64_t index, std::int64_t least) {
        return std::max(least, std::min(index < 0 ? index + length : index, length - (step < 0)));
    };
    const std::int64_t origin = start < 0 ? length : 0;
    // Only x[:] and x[:-n] keep the same steps of a longer sequence, even where x[-n:] or x[:n] is
    // all of this one.
    const bool suits_any_length = start == 0 && (end < 0 || end >= open_length);
    start = placed(start, 0);
    end = placed(end, step < 0 ? -1 : 0);
    step = std::clamp(step, -length - 1, length + 1);
    if (role == Role::time && step < 0 && start - end > 1)
        throw InputError("it reverses a sequence, which cannot stream; use one direction only");
    if (role == Role::time && step > 0 && (end - start > step || end - start == length)) {
        for (const std::int64_t dropped : {start, length - end, step}) call.require_fixed(dropped);
        if (!suits_any_length && length > 1) call.builder.model.needs_all_steps = true;
        Clock& clock = call.clock;
        clock = {clock.first + start * clock.stride, clock.stride * step,
                 clock.end - (length - end) * clock.stride};
        Tensor result = source;
        result.shape[place].length = clock.count();
        return result;
    }
    if (role == Role::batch) throw InputError("it picks rows of a batch");
    Ints indices;
    for (std::int64_t i = start; length > 0 && (step > 0 ? i < end : i > end); i += step)
        indices.push_back(i - origin);
    return picked(call, source, place, indices);
}

Results slice(Call& call) {
    const Ints starts = call.integers("starts", {}, 1);
    const Ints ends = call.integers("ends", {}, 2);
    const Ints axes = call.integers("axes", counting(starts.size()), 3);
    const Ints steps = call.integers("steps", Ints(starts.size(), 1), 4);
    if (ends.size() != starts.size() || axes.size() != starts.size() ||
        steps.size() != starts.size() || starts.empty())
        throw InputError("starts, ends, axes and steps differ in length");
    Tensor result;
    for (std::size_t i = 0; i < starts.size(); ++i) {
        const Tensor& source = i == 0 ? call.input(0) : result;
        result = sliced(call, source, source.axis(axes[i]), starts[i], ends[i], steps[i]);
    }
    return {result};
}

Results split_part(Call& call) {
    const std::size_t place = call.input(0).axis(call.integer("axis", 0));
    const std::int64_t length = call.input(0).shape[place].length;
    const std::int64_t part = call.integer("part", 0), parts = call.integer("parts", 1);
    if (call.input(0).shape[place].role == Role::time) call.require_fixed();
    Ints sizes(parts, (length + parts - 1) / parts);
    sizes.back() = length - (parts - 1) * sizes[0];
    sizes = call.integers("split", sizes, 1);
    if (call.integer("num_outputs", parts) != parts || std::ssize(sizes) != parts ||
        std::ranges::min(sizes) < 0 || std::ranges::max(sizes) > length ||
        std::reduce(sizes.begin(), sizes.end()) != length)
        throw InputError("its parts do not make up an axis of length {}", length);
    const std::int64_t start = std::reduce(sizes.begin(), sizes.begin() + part);
    return {sliced(call, call.input(0), place, start, start + sizes[part], 1)};
}

Results shape_of(Call& call) {
    return {sliced(call, integer_list(lengths_of(call.input(0).shape)), 0, call.integer("start", 0),
                   call.integer("end", INT64_MAX), 1)};
}

Results transpose(Call& call) {
    const Ints straight = counting(call.input(0).shape.size());
    const Ints order = call.integers("perm", {straight.rbegin(), straight.rend()});
    if (!std::ranges::is_permutation(order, straight))
        throw InputError("'perm' is not a permutation of the axes");
    return {transposed(call.input(0), order)};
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
        if (axes != nullptr ? !places.contains(i) : axis.length != 1 || axis.role == Role::batch)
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

/// The axis of time or of the batch becomes the new axis that has its length, and as many elements
/// before it. If there is none, time is spread over a delay line, and a batch of 1 vanishes.
Tensor reshaped(Call& call, Tensor tensor, const Ints& lengths) {
    if (product_of(lengths) != product_of(lengths_of(tensor.shape)))
        throw InputError("the new shape has another number of elements");
    Shape shape = plain_shape(lengths);
    Integer before = 1;
    for (std::size_t place = 0; place < tensor.shape.size(); ++place) {
        const Axis& axis = tensor.shape[place];
        bool is_placed = !axis.is_outer();
        Integer passed = 1;
        for (std::size_t i = 0; i < shape.size() && !is_placed; passed *= lengths[i++]) {
            is_placed = passed == before && !shape[i].is_outer() && lengths[i] == axis.length;
            if (is_placed) shape[i] = axis;
        }
        if (!is_placed && axis.role == Role::time)
            return reshaped(call, spread(call, tensor, place), lengths);
        if (!is_placed && axis.length > 1)
            throw InputError("it merges or splits the rows of a batch; export with a batch of 1");
        before *= axis.length;
    }
    if (element_count(shape) != tensor.elements.size()) throw InputError("it empties a sequence");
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
    return {reshaped(call, call.input(0), lengths)};
}

Results flatten(Call& call) {
    const Tensor& source = call.input(0);
    const Ints old = lengths_of(source.shape);
    const std::int64_t number = call.integer("axis", 1);
    const auto cut = number == std::ssize(old) ? old.end() : old.begin() + source.axis(number);
    return {reshaped(
        call, source,
        {as_length(product_of({old.begin(), cut})), as_length(product_of({cut, old.end()}))})};
}

Results concat(Call& call) {
    const std::size_t place = call.input(0).axis(call.integer("axis", std::nullopt));
    Shape shape = call.input(0).shape;
    shape[place] = {};
    Ints ends;
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
        const Tensor& part = call.input(i);
        if (part.shape.size() != shape.size()) throw InputError("the inputs' ranks differ");
        if (part.shape[place].is_outer())
            throw InputError("it joins along the steps of a sequence or the rows of a batch");
        ends.push_back((i == 0 ? 0 : ends.back()) + part.shape[place].length);
        Shape across = shape_beside(part, shape);
        across[place] = {};
        if (lengths_of(across) != lengths_of(shape)) throw InputError("the inputs' shapes differ");
        shape = broadcast(shape, across);
    }
    shape[place] = {ends.back()};
    const auto element = [&](Ints position) {
        const auto end = std::ranges::upper_bound(ends, position[place]);
        if (end != ends.begin()) position[place] -= end[-1];
        return element_at(call.input(end - ends.begin()), position);
    };
    return {generated(shape, element, call.input(0).is_integer)};
}

Tensor expanded(const Call& call, const Tensor& source, const Ints& lengths) {
    Shape shape = plain_shape(lengths);
    // A length that was read off an outer axis stands for that axis.
    auto own = source.shape.rbegin();
    for (auto axis = shape.rbegin(); axis != shape.rend() && own != source.shape.rend();
         ++axis, ++own) {
        if (own->length == axis->length) *axis = *own;
    }
    for (const Axis& axis : shape) call.require_fixed(axis.stored());
    return rearranged(source, broadcast(source.shape, shape), std::identity());
}

Results expand(Call& call) {
    return {expanded(call, call.input(0), call.input(1).integers())};
}

/// An outer axis cannot be repeated, as that would make a longer sequence or batch.
Results tile(Call& call) {
    const Tensor& source = call.input(0);
    const Ints repeats = call.input(1).integers();
    if (repeats.size() != source.shape.size()) throw InputError("it needs a repeat for each axis");
    Shape shape = source.shape;
    for (std::size_t i = 0; i < shape.size(); ++i) {
        if (repeats[i] < 0) throw InputError("a repeat is negative");
        if (shape[i].is_outer() && repeats[i] != 1)
            throw InputError("it repeats the steps of a sequence or the rows of a batch");
        shape[i].length = as_length(product_of({shape[i].length, repeats[i]}));
    }
    return {rearranged(source, shape, [&](Ints position) {
        for (std::size_t i = 0; i < position.size(); ++i) position[i] %= source.shape[i].length;
        return position;
    })};
}

Results where(Call& call) {
    const Tensor& condition = call.input(0);
    const Tensor& left = call.input(1);
    const Tensor& right = call.input(2);
    if (!condition.is_integer) throw InputError("the condition is not a constant truth value");
    const auto element = [&](const Ints& at) {
        return element_at(element_at(condition, at).bias != 0 ? left : right, at);
    };
    const Shape both = broadcast(shape_beside(left, right.shape), shape_beside(right, left.shape));
    return {generated(broadcast(condition.shape, both), element, left.is_integer)};
}

Results constant_of_shape(Call& call) {
    const Attribute* value = call.attribute("value");
    const Tensor fill{{},
                      {value != nullptr ? value->numbers.scalar() : Rational(0)},
                      value != nullptr && value->numbers.is_integer};
    return {expanded(call, fill, call.input(0).integers())};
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

/// ZipMap only puts the names of the classes beside their scores.
Results zip_map(Call& call) {
    call.attribute("classlabels_int64s");
    call.attribute("classlabels_strings");
    return identity(call);
}

Results cast(Call& call) {
    // ONNX's numbers for the types.
    enum : std::uint8_t { to_float = 1, to_int32 = 6, to_int64 = 7, to_bool = 9, to_double = 11 };
    const std::int64_t type = call.integer("to", std::nullopt);
    // This attribute applies only to 8-bit floats.
    call.attribute("saturate");
    Tensor result = call.input(0);
    result.is_integer = type == to_int32 || type == to_int64 || type == to_bool;
    if (result.is_integer ? !result.is_constant() : type != to_float && type != to_double)
        throw InputError("only casts among float and double, or of constants, are supported");
    for (Form& element : result.elements) {
        if (call.input(0).is_integer && !result.is_integer) call.require_fixed(element);
        if (type == to_bool) element = element.bias != 0 ? 1 : 0;
        if (result.is_integer) element = Integer(element.bias);
    }
    return {result};
}

}  // namespace

Operators shape_operators() {
    return {{"Cast", cast},           {"Concat", concat},
            {"Constant", constant},   {"ConstantOfShape", constant_of_shape},
            {"Expand", expand},       {"Flatten", flatten},
            {"Gather", gather},       {"Identity", identity},
            {"Reshape", reshape},     {"Shape", shape_of},
            {"Slice", slice},         {"Split", split_part},
            {"Squeeze", squeeze},     {"Tile", tile},
            {"Transpose", transpose}, {"Unsqueeze", unsqueeze},
            {"Where", where},         {"ai.onnx.ml.ZipMap", zip_map}};
}

}  // namespace satlin::onnx_import
