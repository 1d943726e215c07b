#include <algorithm>
#include <span>

#include "frontend/onnx/graph.hpp"
#include "frontend/text/text.hpp"

namespace satlin::onnx_import {
namespace {

struct Window {
    std::int64_t size = 1;
    std::int64_t dilation = 1;
    std::int64_t stride = 1;
    /// The zeros that pad each end.
    std::int64_t before = 0;
    std::int64_t after = 0;

    std::int64_t reach() const { return (size - 1) * dilation; }
};

/// The value at each of the latest `count` ticks, newest first.
std::vector<Form> history(Call& call, const Form& value, std::int64_t count, const Window& window) {
    Builder& builder = call.builder;
    const auto start = window.before > 0 ? std::optional<Rational>(0) : std::nullopt;
    Clock clock = call.clock;
    std::vector<Form> values{
        window.after > 0 ? builder.product(builder.until(clock.end), value, "padded") : value};
    while (std::ssize(values) < count) {
        values.push_back(builder.lagged(values.back(), start, clock));
        // The first register gives 0 until the clock starts, so later ones need no gate.
        if (clock.stride == 1) clock.first = 0;
    }
    return values;
}

/// Makes two axes of one: the window's position, and the place within it.
Tensor windowed(Call& call, const Tensor& source, std::size_t place, Window window) {
    const Axis axis = source.shape[place];
    if (axis.role == Role::batch) throw InputError("it mixes the rows of a batch");
    const std::int64_t room = axis.length + window.before + window.after - window.reach();
    if (room < 1) throw InputError("its window is longer than an axis of {}", axis.length);
    Shape shape = source.shape;
    shape[place] = {(room - 1) / window.stride + 1, axis.role};
    shape.insert(shape.begin() + place + 1, Axis{window.size});
    window.before += axis.zeros_before;
    window.after += axis.zeros_after;
    if (axis.role == Role::time && window.before > window.reach())
        throw InputError("it pads a sequence by more than its window reaches");
    if (axis.role == Role::time && window.after > 0 && call.clock.end < call.builder.steps)
        call.require_fixed();

    std::map<const Form*, std::vector<Form>> histories;
    Tensor result = generated(shape, [&](Ints at) {
        const std::int64_t offset = at[place + 1] * window.dilation;
        at.erase(at.begin() + place + 1);
        if (axis.role == Role::plain) {
            at[place] = at[place] * window.stride + offset - window.before;
            return at[place] >= 0 && at[place] < axis.length ? element_at(source, at) : Form();
        }
        const auto [found, is_new] = histories.try_emplace(&element_at(source, at));
        if (is_new) found->second = history(call, *found->first, window.reach() + 1, window);
        return found->second[window.reach() - offset];
    });
    if (Clock& clock = call.clock; axis.role == Role::time) {
        clock = {clock.first + (window.reach() - window.before) * clock.stride,
                 clock.stride * window.stride, clock.end + window.after * clock.stride};
    }
    return result;
}

/// The windows of a convolution or a pool, with the axes [batch, channel, position, place within,
/// position, ...].
Tensor sliding_windows(Call& call, const Ints& sizes, bool pads_with_zeros) {
    Tensor result = call.input(0);
    const std::size_t rank = sizes.size();
    const Ints dilations = call.integers("dilations", Ints(rank, 1));
    const Ints strides = call.integers("strides", Ints(rank, 1));
    const Ints pads = call.integers("pads", Ints(2 * rank, 0));
    const std::string rule = call.text("auto_pad", "NOTSET");
    if (result.shape.size() != rank + 2 || dilations.size() != rank || strides.size() != rank ||
        pads.size() != 2 * rank)
        throw InputError("its kernel, strides, dilations and pads do not fit its input");
    result.plain_axis(1);
    if (result.shape[0].is_padded()) throw InputError("it does not slide along the padded axis");
    if (result.has_time() && result.shape[0].role != Role::time) call.builder.convolves = true;
    for (std::size_t i = rank; i-- > 0;) {
        const Axis axis = result.shape[2 + i];
        Window window{sizes[i], dilations[i], strides[i], pads[i], pads[rank + i]};
        if (std::min({sizes[i], dilations[i], strides[i], pads[i] + 1, pads[rank + i] + 1}) < 1 ||
            std::max({sizes[i], dilations[i], strides[i], pads[i], pads[rank + i]}) > max_elements)
            throw InputError("a kernel, stride, dilation or pad is out of range");
        if (rule == "SAME_UPPER" || rule == "SAME_LOWER") {
            if (window.stride > 1 && axis.role == Role::time) {
                // The padding depends on the length.
                call.require_fixed();
                if (window.reach() > 0) call.builder.model.needs_all_steps = true;
            }
            const std::int64_t total =
                std::max<std::int64_t>(0, window.reach() - (axis.length - 1) % window.stride);
            window.before = rule == "SAME_UPPER" ? total / 2 : total - total / 2;
            window.after = total - window.before;
        } else if (rule != "NOTSET" && rule != "VALID") {
            throw InputError("the auto_pad {} is not supported", in_quotes(rule));
        }
        if (!pads_with_zeros && window.before + window.after > 0)
            throw InputError("it pads with other than zeros; pool with no padding");
        result = windowed(call, result, 2 + i, window);
    }
    return result;
}

Results convolution(Call& call) {
    const Ints lengths = lengths_of(call.input(1).shape);
    const Tensor& weights = shaped_constant(call.input(1), "W", lengths);
    if (lengths.size() < 3) throw InputError("W must have at least 3 axes");
    const Ints sizes(lengths.begin() + 2, lengths.end());
    if (call.integers("kernel_shape", sizes) != sizes)
        throw InputError("'kernel_shape' is not that of W");
    Tensor windows = sliding_windows(call, sizes, true);
    for (Form& element : windows.elements) element = call.builder.settled(element);
    const std::int64_t groups = call.integer("group", 1);
    if (groups < 1 || lengths[0] % groups != 0 || windows.shape[1].length % groups != 0 ||
        windows.shape[1].length / groups != lengths[1])
        throw InputError("W does not fit {} channels in {} groups", windows.shape[1].length,
                         groups);
    const Tensor* bias = call.optional_input(2);
    if (bias != nullptr) shaped_constant(*bias, "B", {lengths[0]});

    Shape shape{windows.shape[0], {lengths[0]}};
    for (std::size_t i = 0; i < sizes.size(); ++i) shape.push_back(windows.shape[2 + 2 * i]);
    const Shape kernel(weights.shape.begin() + 1, weights.shape.end());
    const auto taps = static_cast<std::int64_t>(element_count(kernel));
    std::int64_t products = 0;
    return {generated(shape, [&](const Ints& at) {
        Form sum = bias != nullptr ? bias->elements[at[1]] : Form();
        auto weight = weights.elements.begin() + at[1] * taps;
        for_each_position(kernel, [&](const Ints& tap) {
            Ints from{at[0], at[1] / (lengths[0] / groups) * lengths[1] + tap[0]};
            for (std::size_t i = 1; i < tap.size(); ++i)
                from.insert(from.end(), {at[1 + i], tap[i]});
            sum += (weight++)->bias * element_at(windows, from);
        });
        check_products(products += std::max<std::int64_t>(std::ssize(sum.terms), taps));
        return sum;
    })};
}

Results pad(Call& call) {
    Tensor result = call.input(0);
    const Ints axes = call.integers("axes", counting(result.shape.size()), 3);
    const Ints pads = call.integers("pads", {}, 1);
    const Tensor* value = call.setting("value", 2);
    if (call.text("mode", "constant") != "constant" || (value != nullptr && value->scalar() != 0))
        throw InputError("only padding with zeros is supported");
    if (pads.size() != 2 * axes.size()) throw InputError("it needs two pads for each axis");
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const std::size_t place = result.axis(axes[i]);
        const std::int64_t before = pads[i], after = pads[axes.size() + i];
        if (std::min(before, after) < 0 || std::max(before, after) > max_elements)
            throw InputError("a pad is out of range");
        if (Axis& axis = result.shape[place]; axis.role == Role::time) {
            axis = {axis.length + before + after, Role::time, before, after};
        } else if (before + after > 0) {
            result = windowed(call, result, place, {.before = before, .after = after});
            result.shape.erase(result.shape.begin() + place + 1);
        }
    }
    result.is_integer = call.input(0).is_integer;
    return {result};
}

/// The elements' indices, in a group for each position along the other axes.
std::vector<std::vector<std::size_t>> groups_across(const Shape& shape,
                                                    const std::set<std::size_t>& places) {
    std::map<Ints, std::vector<std::size_t>> by_position;
    std::size_t index = 0;
    for_each_position(shape, [&](Ints position) {
        for (const std::size_t place : places) position[place] = 0;
        by_position[position].push_back(index++);
    });
    if (index == 0) throw InputError("its input is empty");
    std::vector<std::vector<std::size_t>> groups;
    groups.reserve(by_position.size());
    for (auto& [position, group] : by_position) groups.push_back(std::move(group));
    return groups;
}

Form largest(Builder& builder, const Tensor& tensor, std::span<const std::size_t> group) {
    if (group.size() == 1) return tensor.elements[group[0]];
    const Form left = largest(builder, tensor, group.first(group.size() / 2));
    return builder.maximum(left, largest(builder, tensor, group.subspan(group.size() / 2)));
}

enum class Reduction : std::uint8_t { sum, mean, max };

Form running_sum(Call& call, const Form& value) {
    Builder& builder = call.builder;
    const Form old = builder.recall(0);
    Form sum =
        builder.stored(old + builder.product(builder.tick(call.clock), value, "gate"), "sum");
    builder.renew(old, sum, {});
    return sum;
}

void reduce_over_time(Call& call, Tensor& tensor, Reduction kind) {
    Builder& builder = call.builder;
    Form share = kind == Reduction::mean ? ratio(1, call.clock.count()) : 1;
    // A sum is often divided by the length, which an exporter writes as a plain constant.
    if (kind != Reduction::max && !builder.is_open()) builder.model.needs_all_steps = true;
    if (kind != Reduction::max && builder.is_open())
        builder.model.instability = "a sum over time grows until `ticks` ends it";
    if (kind == Reduction::mean && builder.is_open())
        share = Activation{UnitKind::reciprocal}(builder, running_sum(call, 1), "share");
    for (Form& value : tensor.elements) {
        if (kind != Reduction::max) {
            value = builder.product(share, running_sum(call, value));
            continue;
        }
        const Form old = builder.recall(0), is_later = builder.lagged(1, 0, call.clock);
        const Form excess = builder.product(is_later, old - value, "gate");
        value = builder.stored(value + builder.maximum(0, excess), {});
        builder.renew(old, value, call.clock);
    }
}

Tensor reduced(Call& call, const Tensor& source, const std::set<std::size_t>& places,
               Reduction kind, bool keeps_axes) {
    if (source.is_integer) throw InputError("its input is made of integers");
    Tensor result;
    for (const auto& group : groups_across(source.shape, places)) {
        Form& total = result.elements.emplace_back();
        if (kind == Reduction::max) {
            total = largest(call.builder, source, group);
        } else {
            for (const std::size_t index : group) total += source.elements[index];
        }
        if (kind == Reduction::mean) total *= ratio(1, group.size());
        total.normalise();
    }
    for (std::size_t place = 0; place < source.shape.size(); ++place) {
        const Axis& axis = source.shape[place];
        if (!places.contains(place) || keeps_axes)
            result.shape.push_back(places.contains(place) ? Axis{} : axis);
        if (!places.contains(place)) continue;
        if (axis.role == Role::batch) throw InputError("it mixes the rows of a batch");
        if (axis.role == Role::time) reduce_over_time(call, result, kind);
    }
    return result;
}

std::set<std::size_t> places_from(std::size_t first, const Tensor& tensor, std::size_t step = 1) {
    std::set<std::size_t> places;
    for (; first < tensor.shape.size(); first += step) places.insert(first);
    return places;
}

template <Reduction kind>
Results reduce(Call& call) {
    const Tensor& source = call.input(0);
    std::set<std::size_t> places;
    for (const std::int64_t number : call.integers("axes", {}, 1))
        places.insert(source.axis(number));
    if (call.integer("noop_with_empty_axes", 0) == 0 && places.empty())
        places = places_from(0, source);
    return {reduced(call, source, places, kind, call.integer("keepdims", 1) != 0)};
}

template <Reduction kind>
Results global_pool(Call& call) {
    return {reduced(call, call.input(0), places_from(2, call.input(0)), kind, true)};
}

template <Reduction kind>
Results pool(Call& call) {
    // This attribute affects only the second output, the indices, which is not supported.
    call.attribute("storage_order");
    const bool counts_pads = call.integer("count_include_pad", 0) != 0;
    const Tensor windows = sliding_windows(call, call.integers("kernel_shape", {}), counts_pads);
    if (call.integer("ceil_mode", 0) != 0) throw InputError("'ceil_mode' is not supported");
    return {reduced(call, windows, places_from(3, windows, 2), kind, false)};
}

Results softmax_layer(Call& call) {
    const Tensor& source = call.input(0);
    // Before operator set 13, Softmax takes all the axes from this one on.
    if (call.graph.opset < 13)
        return {softmax(call, source, places_from(source.axis(call.integer("axis", 1)), source))};
    return {softmax(call, source, {source.axis(call.integer("axis", -1))})};
}

}  // namespace

Tensor spread(Call& call, const Tensor& tensor, std::size_t place) {
    const std::int64_t length = tensor.shape[place].length;
    call.require_fixed();
    if (length > 1) call.builder.model.needs_all_steps = true;
    Tensor result = windowed(call, tensor, place, {length});
    result.shape.erase(result.shape.begin() + place);
    return result;
}

Tensor softmax(Call& call, const Tensor& tensor, const std::set<std::size_t>& places) {
    Builder& builder = call.builder;
    for (const std::size_t place : places) tensor.plain_axis(place);
    Tensor result{tensor.shape, tensor.elements};
    std::vector<Form>& values = result.elements;
    for (const auto& group : groups_across(tensor.shape, places)) {
        if (group.size() == 2) {
            values[group[0]] =
                Activation{UnitKind::sigmoid}(builder, values[group[0]] - values[group[1]]);
            values[group[1]] = 1 - values[group[0]];
            continue;
        }
        for (const std::size_t i : group) values[i] = builder.stored(values[i], "logit");
        const Form top = largest(builder, result, group);
        Form total;
        for (const std::size_t i : group)
            total += values[i] = Activation{UnitKind::exp}(builder, values[i] - top, "exp");
        const Form share = Activation{UnitKind::reciprocal}(builder, total, "share");
        for (const std::size_t i : group) values[i] = builder.product(share, values[i]);
    }
    return result;
}

Operators window_operators() {
    return {{"AveragePool", pool<Reduction::mean>},
            {"Conv", convolution},
            {"GlobalAveragePool", global_pool<Reduction::mean>},
            {"GlobalMaxPool", global_pool<Reduction::max>},
            {"MaxPool", pool<Reduction::max>},
            {"Pad", pad},
            {"ReduceMax", reduce<Reduction::max>},
            {"ReduceMean", reduce<Reduction::mean>},
            {"ReduceSum", reduce<Reduction::sum>},
            {"Softmax", softmax_layer}};
}

}  // namespace satlin::onnx_import
