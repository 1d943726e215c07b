"""A tensor that carries bounds, so that a module's own `forward` takes them through its layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from . import _bounds as bounds
from ._bounds import Bounds
from ._recurrence import Recurrence

# Each result is one of the inputs, their largest, or a sum of them with no negative weight. So the
# operation itself gives both ends of the interval, and the error.
MONOTONE = {
    *"adaptive_avg_pool1d adaptive_max_pool1d amax avg_pool1d cat chunk clone concat".split(),
    *"contiguous dropout dropout1d expand flatten getitem max max_pool1d mean movedim".split(),
    *"narrow pad permute reshape select split squeeze stack sum swapaxes transpose".split(),
    *"unbind unsqueeze view".split(),
}
TOTALS = {"adaptive_avg_pool1d", "mean", "sum"}
RAMPS = {"relu", "relu6", "leaky_relu", "hardtanh", "hardsigmoid", "clamp", "clip"}
CURVES = {"tanh": bounds.tanh, "sigmoid": bounds.sigmoid}
ARITHMETIC = {
    "add": bounds.add,
    "radd": bounds.add,
    "rmul": bounds.product,
    "sub": bounds.subtract,
    "mul": bounds.product,
    "div": bounds.divide,
    "truediv": bounds.divide,
}
CELLS = {"rnn_tanh", "rnn_relu", "gru", "lstm"}
CASTS = {"float", "double", "to", "type_as"}
CONSTANTS = {"new_zeros", "zeros_like"}


class Signal(Tensor):
    """A tensor that depends on the module's input. Only its `bounds` are read, not its values."""

    bounds: Bounds
    recurrence: Recurrence

    @staticmethod
    def carrying(carried: Bounds, like: Tensor, recurrence: Recurrence) -> Signal:
        blank = torch.empty(carried.low.shape, dtype=like.dtype, device=like.device)
        signal: Signal = blank.as_subclass(Signal)
        signal.bounds, signal.recurrence = carried, recurrence
        return signal

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        keywords = kwargs or {}
        # In-place forms differ by a suffix, or by a prefix within double underscores.
        name = function.__name__.removeprefix("__i").strip("_")
        first = found_in((args, list(keywords.values())))[0]
        with torch._C.DisableTorchFunction():
            if name in CASTS:
                return first
            result = apply(name, function, args, keywords, first)
            if result is not None and is_in_place(function, keywords) and args[0] is first:
                first.bounds = result
                return first
            if result is not None:
                return wrapped(result, first)
            result = function(*args, **keywords)
        if isinstance(result, Tensor) and name not in CONSTANTS:
            raise ValueError(f"gain_bits cannot bound the operation '{name}'")
        return result


def is_in_place(function: Any, keywords: dict[str, Any]) -> bool:
    name: str = function.__name__
    has_suffix = name.endswith("_") and not name.endswith("__")
    return has_suffix or name.startswith("__i") or bool(keywords.get("inplace"))


def found_in(value: object) -> list[Signal]:
    if isinstance(value, (tuple, list)):
        return [found for part in value for found in found_in(part)]
    return [value] if isinstance(value, Signal) else []


def wrapped(result: Any, like: Signal) -> Any:
    if isinstance(result, Bounds):
        return Signal.carrying(result, like, like.recurrence)
    if isinstance(result, Tensor):
        return result
    return type(result)([wrapped(part, like) for part in result])


def bounds_of(value: Tensor | float, like: Signal) -> Bounds:
    if isinstance(value, Signal):
        return value.bounds
    constant = torch.as_tensor(value).to(like.bounds.low)
    return Bounds(constant, constant, torch.zeros_like(constant))


def each_part(call: Callable[[Any], Any], operand: Any, like: Signal) -> Any:
    """`operand` is a tensor, or a sequence of them."""
    parts: Any = like.bounds
    if not isinstance(operand, Tensor):
        parts = zip(*(bounds_of(each, like) for each in operand))
    low, high, error = map(call, parts)
    if isinstance(low, Tensor):
        return Bounds(low, high, error)
    # Some results, such as max's second, are indices.
    results = zip(low, high, error)
    return type(low)(
        [Bounds(*each) if each[0].is_floating_point() else each[0] for each in results]
    )


def apply(name: str, function: Any, args: Any, keywords: dict[str, Any], first: Signal) -> Any:
    """The result's bounds, or None for an operation that has no rule."""
    x = first.bounds
    if name in MONOTONE:
        result = each_part(lambda part: function(part, *args[1:], **keywords), args[0], first)
        # A running total is rounded at every step.
        return result.rounded(x.low.numel() // result.low.numel()) if name in TOTALS else result
    if name in RAMPS:
        return bounds.ramp(x, lambda ends: function(ends.clone(), *args[1:], **keywords))
    if name in CURVES:
        return CURVES[name](x)
    if name == "softmax":
        return bounds.softmax(x)
    if name == "neg":
        return bounds.subtract(bounds_of(0, first), x)
    if name in ARITHMETIC and not keywords:
        left, right = (bounds_of(operand, first) for operand in args)
        return ARITHMETIC[name](left, right)
    if name == "rsub":
        return bounds.subtract(bounds_of(args[1], first), x)
    if name in ("linear", "conv1d", "matmul") and not found_in(args[1:]):
        return weighted(function, *args, **keywords)
    if name == "batch_norm":
        return batch_norm(first, *args[1:3], **keywords)
    if name in CELLS:
        _, _, weights, has_bias, layers, _, _, is_bidirectional, batch_first = args
        if is_bidirectional:
            raise ValueError("a bidirectional layer cannot stream, so satlin does not take it")
        if len(weights) != layers * (4 if has_bias else 2):
            raise ValueError("satlin does not take a projected LSTM")
        return first.recurrence.layers(name, x, weights, has_bias, time_axis=int(batch_first))
    if name.removesuffix("_cell") in CELLS:
        cell, old = name.removesuffix("_cell"), [state.bounds for state in found_in(args[1])]
        states = first.recurrence.step(cell, bounds_of(args[0], first), old, args[2:])
        return tuple(states) if cell == "lstm" else states[0]
    return None


def weighted(
    function: Any, x: Signal, weight: Tensor, bias: Tensor | None = None, *rest: Any, **named: Any
) -> Bounds:
    """The rest of the arguments are a convolution's."""
    rest = (None, *rest) if rest else ()
    result = bounds.linear(x.bounds, weight, lambda *pair: function(*pair, *rest, **named))
    if bias is None:
        return result
    return bounds.add(result, bounds_of(bias[:, None] if weight.dim() == 3 else bias, x))


def batch_norm(x: Signal, mean: Tensor, variance: Tensor, **given: Any) -> Bounds:
    scale = (variance + given["eps"]).rsqrt()
    scale = scale if given["weight"] is None else scale * given["weight"]
    shift = (0 if given["bias"] is None else given["bias"]) - scale * mean
    shape = (-1,) + (1,) * (x.dim() - 2)
    scaled = bounds.product(x.bounds, bounds_of(scale.view(shape), x))
    return bounds.add(scaled, bounds_of(shift.view(shape), x))
