"""Differentiable intervals, and bounds on rounding errors, for one layer at a time.

Errors are in last places: at f fraction bits, an error of 1 is 2^-f. Each operation adds the noise
that satlin's fixed point would. A value is scaled to [0, 1] before it is rounded, so its noise is
in proportion to its range.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

SIGMOID_NOISE = 2.0
TANH_NOISE = 4.0
# For each unit of a range's width.
SUM_NOISE = 0.625
PRODUCT_NOISE = 0.5


class Bounds(NamedTuple):
    """For each element of a tensor: an interval, and the largest error."""

    low: Tensor
    high: Tensor
    error: Tensor

    def magnitude(self) -> Tensor:
        return torch.maximum(-self.low, self.high)

    def holds(self, other: Bounds) -> bool:
        is_inside = (self.low <= other.low) & (other.high <= self.high)
        return bool((is_inside & (other.error <= self.error)).all())

    def rounded(self, times: int = 1) -> Bounds:
        return self._replace(error=self.error + times * SUM_NOISE * (self.high - self.low))


def linear(x: Bounds, weight: Tensor, apply: Callable[[Tensor, Tensor], Tensor]) -> Bounds:
    weight = weight.double()
    size = weight.abs()
    centre, radius = apply((x.low + x.high) / 2, weight), apply((x.high - x.low) / 2, size)
    return Bounds(centre - radius, centre + radius, apply(x.error, size))


def add(a: Bounds, b: Bounds) -> Bounds:
    return Bounds(a.low + b.low, a.high + b.high, a.error + b.error)


def subtract(a: Bounds, b: Bounds) -> Bounds:
    return add(a, Bounds(-b.high, -b.low, b.error))


def product(a: Bounds, b: Bounds) -> Bounds:
    corners = torch.stack([a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high])
    noise = PRODUCT_NOISE * (a.high - a.low) * (b.high - b.low)
    error = a.magnitude() * b.error + b.magnitude() * a.error + noise
    return Bounds(corners.amin(0), corners.amax(0), error)


def divide(a: Bounds, constant: Bounds) -> Bounds:
    if constant.low is not constant.high:
        raise ValueError("satlin takes only a constant as a divisor")
    return product(a, Bounds(1 / constant.low, 1 / constant.low, constant.error))


def tanh_slope(low: Tensor, high: Tensor) -> Tensor:
    return torch.cosh((low.relu() + high.clamp(max=0)).clamp(-30, 30)) ** -2


def sigmoid_slope(low: Tensor, high: Tensor) -> Tensor:
    return tanh_slope(low / 2, high / 2) / 4


def tanh(x: Bounds) -> Bounds:
    return Bounds(x.low.tanh(), x.high.tanh(), tanh_slope(x.low, x.high) * x.error + TANH_NOISE)


def sigmoid(x: Bounds) -> Bounds:
    error = sigmoid_slope(x.low, x.high) * x.error + SIGMOID_NOISE
    return Bounds(x.low.sigmoid(), x.high.sigmoid(), error)


def ramp(x: Bounds, function: Callable[[Tensor], Tensor]) -> Bounds:
    """For a rising function with slopes of at most 1, such as ReLU."""
    return Bounds(function(x.low), function(x.high), x.error).rounded()


def softmax(x: Bounds) -> Bounds:
    error = x.error.max() / 2 + SIGMOID_NOISE * x.low.shape[-1]
    return Bounds(torch.zeros_like(x.low), torch.ones_like(x.low), error.expand_as(x.low))
