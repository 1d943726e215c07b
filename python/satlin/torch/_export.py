"""A module as ONNX, by PyTorch's TorchScript exporter."""

from __future__ import annotations

import functools
import inspect
import io
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import torch

from .._errors import InputError
from ._example import evaluating, example_for, takes_states

LEAVING = {"allclose", "array", "bool", "equal", "float", "index", "int", "item", "numpy", "tolist"}
FAILURES = (AssertionError, IndexError, RuntimeError, ValueError, ZeroDivisionError)
LONGEST_TRIAL = 1024
# A ModelProto with only this key in its `metadata_props`, which tells the importer to take no other
# length than the file's. Protobuf merges messages that are concatenated.
FIXED_LENGTH = b"\x72\x15\x0a\x13satlin.fixed_length"


class FirstResult(torch.nn.Module):
    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        results = self.layer(rows)
        return results[0] if isinstance(results, tuple) else results


class Watched(torch.Tensor):
    """A tensor that depends on the signal. If its value left PyTorch, a trace would freeze it."""

    @classmethod
    def __torch_function__(
        cls, function: Any, types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if (name := function.__name__.strip("_")) in LEAVING:
            raise InputError(
                f"the module takes its signal's values out of PyTorch by '{name}', as an `if` on "
                "them does, so its export would not compute what it does"
            )
        return super().__torch_function__(function, types, args, kwargs)


def checked_trace(module: torch.nn.Module, arguments: Any) -> Any:
    with warnings.catch_warnings():
        # The export has given them already.
        warnings.simplefilter("ignore")
        module(arguments[0].as_subclass(Watched), *arguments[1:])
        return torch.jit.trace(module, arguments, check_trace=False, strict=False)


def agree(trace: Any, module: Any, arguments: Any, shape: Sequence[int]) -> bool:
    """Whether both give the same for a random signal. The module may refuse another shape."""
    signal, *states = arguments
    other = torch.rand(shape, generator=torch.Generator().manual_seed(0)).to(signal)
    with torch.no_grad(), torch.jit.optimized_execution(False):
        try:
            wanted = module(other, *states)
        except FAILURES:
            return tuple(shape) != tuple(signal.shape)
        try:
            torch.testing.assert_close(trace(other, *states), wanted)
        except FAILURES:
            return False
    return True


def other_shapes(shape: torch.Size, time_axis: int | None, longest: int) -> Iterator[list[int]]:
    """The shape with other lengths along time, or along each long axis if that one is not known."""
    for axis, own in enumerate(shape):
        if axis == time_axis or (time_axis is None and own > 1):
            most = min(max(own, longest), LONGEST_TRIAL)
            for length in {*range(1, 9), *(most >> k for k in range(9)), own - 1, own + 1}:
                if 0 < length <= most and length != own:
                    yield [*shape[:axis], length, *shape[axis + 1 :]]


def computes_with_a_size(trace: Any) -> bool:
    """As `y / x.size(1)` does. A trace follows that size, but an export of one shape freezes it."""
    sizes: set[int] = set()
    for node in trace.inlined_graph.nodes():
        inputs = {value.unique() for value in node.inputs() if value.type().kind() == "TensorType"}
        if node.kind() == "prim::NumToTensor" or inputs & sizes:
            for value in node.outputs():
                if value.type().kind() != "TensorType":
                    continue
                if value.type().scalarType() != "Long":
                    return True
                sizes.add(value.unique())
    return False


def exported(module: torch.nn.Module, example: Any, ticks: Any) -> bytes:
    """With neither a length nor an example, the time axis is dynamic.

    The proof is of the export, which is a trace of `forward` on one input, so the trace is tested on
    other inputs too.
    """
    steps = int(ticks) if str(ticks).isdigit() else None
    arguments, time_axis, _ = example_for(module, steps, example)
    options: dict[str, Any] = {"input_names": ["x"], "output_names": ["y"]}
    is_open = time_axis is not None and arguments[0].shape[time_axis] != steps
    if is_open:
        options["dynamic_axes"] = {"x": {time_axis: "time"}}
    if "dynamo" in inspect.signature(torch.onnx.export).parameters:
        options["dynamo"] = False
    whole = FirstResult(module) if takes_states(module) and len(arguments) == 1 else module
    file = io.BytesIO()
    with warnings.catch_warnings(), evaluating(whole):
        warnings.filterwarnings("ignore", "Exporting a model to ONNX with a batch_size")
        warnings.filterwarnings("ignore", "The shape inference of prim::Constant")
        warnings.filterwarnings("ignore", module=r"torch\.nn\.")
        warnings.filterwarnings("ignore", category=DeprecationWarning)
        try:
            torch.onnx.export(whole, arguments, file, **options)
        except RuntimeError as failure:
            raise InputError(f"PyTorch cannot export the module: {failure}") from failure
        if isinstance(whole, torch.jit.ScriptModule):
            return file.getvalue()
        trace = checked_trace(whole, arguments)
        holds = functools.partial(agree, trace, whole, arguments)
        shape = arguments[0].shape
        if not holds(shape):
            raise InputError("the module's export differs from it on another input")
        longest = steps or (LONGEST_TRIAL if is_open else 0)
        suits_others = all(map(holds, other_shapes(shape, time_axis, longest)))
        if is_open and not suits_others:
            raise InputError(
                "the module's export differs from it at another length; if it depends on the "
                "length, as by `len` or a loop, fix that with `ticks`",
                {"ticks": None},
            )
        if not is_open and (not suits_others or computes_with_a_size(trace)):
            file.write(FIXED_LENGTH)
    return file.getvalue()
