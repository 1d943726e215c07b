"""Finds an input that a module takes, since a module does not declare one."""

from __future__ import annotations

import contextlib
import inspect
from collections.abc import Iterator
from typing import Any, NamedTuple

import torch
from torch import nn

from .._errors import InputError

# Long enough for most windows, and unlikely to be a layer's width.
ANY_LENGTH = 67
LONGEST = 4096
ALONG_TIME = (nn.RNNBase, nn.RNNCellBase, nn.Conv1d)


class Example(NamedTuple):
    arguments: tuple[Any, ...]
    # Of the first argument, which is the signal. The time axis is None if it is not known.
    time_axis: int | None = None
    feature_axis: int = -1


@contextlib.contextmanager
def evaluating(module: nn.Module) -> Iterator[None]:
    training = [layer for layer in module.modules() if layer.training]
    for layer in training:
        layer.training = False
    try:
        yield
    finally:
        for layer in training:
            layer.training = True


def takes_states(module: nn.Module) -> bool:
    """Then its results after the first are states too, as a bare layer's are."""
    if isinstance(module, torch.jit.ScriptModule):
        return len(module.forward.schema.arguments) > 2
    return len(inspect.signature(module.forward).parameters) > 1


def takes_one_sequence(module: nn.Module, signal: torch.Tensor) -> bool:
    """Whether it runs, with no recurrent layer taking the steps for a batch."""
    batches = [1]

    def count(layer: nn.RNNBase, arguments: tuple[torch.Tensor, ...]) -> None:
        if isinstance(arguments[0], torch.Tensor):
            batches.append(arguments[0].shape[0 if layer.batch_first else 1])

    with contextlib.ExitStack() as stack:
        for layer in module.modules():
            if isinstance(layer, nn.RNNBase):
                stack.enter_context(layer.register_forward_pre_hook(count))
        with torch.no_grad(), evaluating(module):
            module(signal)
    return max(batches) == 1


def example_for(module: nn.Module, steps: int | None, given: Any = None) -> Example:
    if given is not None:
        return Example(given if isinstance(given, tuple) else (given,))
    names = ("input_size", "in_features", "in_channels")
    widths = [
        getattr(each, name) for each in module.modules() for name in names if hasattr(each, name)
    ]
    failures: list[Exception] = []
    length = steps if steps and steps <= LONGEST else ANY_LENGTH
    follows_time = any(isinstance(layer, ALONG_TIME) for layer in module.modules())
    for width in dict.fromkeys(widths):
        layouts: list[tuple[tuple[int, ...], int | None, int]] = [
            ((1, width), None, 1),
            ((1, length, width), 1, 2),
            ((length, 1, width), 0, 2),
            ((1, width, length), 2, 1),
        ]
        for shape, time_axis, feature_axis in layouts[follows_time:]:
            signal = next(module.parameters()).new_zeros(shape)
            try:
                if takes_one_sequence(module, signal):
                    return Example((signal,), time_axis, feature_axis)
            except (RuntimeError, ValueError, TypeError, IndexError, AssertionError) as failure:
                failures.append(failure)
    raise InputError(
        f"cannot tell what {type(module).__name__} takes; give `example`, or a fixed `ticks`"
    ) from next(iter(failures), None)
