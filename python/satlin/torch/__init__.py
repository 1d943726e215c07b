"""Training in PyTorch so that satlin can prove a model's error bound in few bits."""

from __future__ import annotations

import math
import weakref
from collections.abc import MutableMapping
from typing import Any

import torch

from ._bounds import Bounds
from ._example import Example, evaluating, example_for, takes_states
from ._recurrence import Recurrence
from ._signal import Signal, found_in

__all__ = ["gain_bits"]

# The horizon that stands for ever. A state that does not contract gains at least 16 bits over it.
_FOR_EVER = 2**16
_UNPROVED_BITS = 32.0
# Widths are whole and scales are powers of two, and the samples take a share of the error.
_ROUNDING_UP_BITS = 1.0
# Constant outputs, as from a head of zeros, have no error, and its logarithm has no gradient.
_LEAST_ERROR = 2.0**-32

# By module and steps. Guessing one takes as long as all the rest.
_examples: MutableMapping[torch.nn.Module, dict[int | None, Example]] = weakref.WeakKeyDictionary()


def gain_bits(
    module: torch.nn.Module, input_range: Any, steps: int | None, *, example: Any = None
) -> torch.Tensor:
    """An estimate of the bits that `module` loses to rounding, as a differentiable scalar.

    A proof that the outputs are within `error` takes about `gain_bits - log2(error)` fraction bits.
    The estimate only guides training, and proves nothing.

    `input_range` is `(low, high)` for all features, or a sequence of such pairs, one for each.
    `steps` is the longest sequence, or None for ever. For ever, a model that does not contract
    gets a figure above 32, which falls as it comes nearer to contracting.
    `example` is an input, or a tuple of the signal and the states, where none can be guessed.
    """
    if steps is not None and steps < 1:
        raise ValueError(f"steps must be at least 1, or None for ever, not {steps}")
    known = _examples.setdefault(module, {})
    if example is not None or steps not in known:
        known[steps] = example_for(module, steps, example)
    (signal, *states), _, feature_axis = known[steps]
    like = next(module.parameters())
    ends = torch.as_tensor(input_range, dtype=torch.float64, device=like.device)
    shapes = ((2,), (1, 2), (signal.shape[feature_axis], 2))
    if ends.shape not in shapes or not (ends.isfinite().all() and (ends.diff() >= 0).all()):
        raise ValueError("input_range must be (low, high), or one such pair for each feature")
    rows = signal.movedim(feature_axis, -1).shape
    low, high = (end.expand(rows).movedim(-1, feature_axis).contiguous() for end in ends.unbind(-1))

    recurrence = Recurrence(steps or _FOR_EVER)
    signal = Signal.carrying(Bounds(low, high, torch.zeros_like(low)), like, recurrence)
    with evaluating(module):
        outputs = found_in(module(signal, *states))
    if len(outputs) > 1 and takes_states(module):
        del outputs[1:]
    worst = torch.stack([output.bounds.rounded().error.max() for output in outputs]).max()
    bits = worst.clamp(min=_LEAST_ERROR).log2() + recurrence.dropped_bits + _ROUNDING_UP_BITS
    if steps is None and bits > _UNPROVED_BITS:
        bits = _UNPROVED_BITS * (1 + bits.log() - math.log(_UNPROVED_BITS))
    return bits.float()
