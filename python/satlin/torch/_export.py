"""A module as ONNX, by PyTorch's TorchScript exporter."""

from __future__ import annotations

import inspect
import io
import warnings
from typing import Any

import torch

from .._errors import InputError
from ._example import evaluating, example_for, takes_states


class FirstResult(torch.nn.Module):
    def __init__(self, layer: torch.nn.Module) -> None:
        super().__init__()
        self.layer = layer

    def forward(self, rows: torch.Tensor) -> torch.Tensor:
        results = self.layer(rows)
        return results[0] if isinstance(results, tuple) else results


def exported(module: torch.nn.Module, example: Any, ticks: Any) -> bytes:
    """With neither a length nor an example, the time axis is dynamic."""
    steps = int(ticks) if str(ticks).isdigit() else None
    arguments, time_axis, _ = example_for(module, steps, example)
    options: dict[str, Any] = {"input_names": ["x"], "output_names": ["y"]}
    if time_axis is not None and arguments[0].shape[time_axis] != steps:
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
    return file.getvalue()
