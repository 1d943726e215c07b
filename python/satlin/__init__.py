"""Recurrent nets, filters and machines in fixed point, with proved bit widths.

>>> lowpass = satlin.compile(scipy.signal.butter(4, 0.1, output="sos"), error=1e-4)
>>> lowpass.guarantee
'proved'
>>> filtered = lowpass(samples)
>>> lowpass.emit("c", "generated")
"""

from __future__ import annotations

import importlib
from typing import Any

from . import _core
from ._compilation import Compilation, File, Stream
from ._errors import Error, GuaranteeWarning, InputError, LimitError, UnmetError
from ._keywords import keywords_of, spelled
from ._results import Report, Result

__all__ = [
    "Compilation",
    "Error",
    "GuaranteeWarning",
    "InputError",
    "LimitError",
    "Report",
    "Result",
    "Stream",
    "UnmetError",
    "compile",
    "doctor",
    "keywords",
]
__version__ = _core.version


def compile(source: Any, **settings: Any) -> Compilation:
    """Reads a source. A model's widths are derived at once, and any other's when needed.

    `source` is a path, the text of a machine or a net, a SciPy filter, an ONNX model or its bytes,
    or a `torch.nn.Module`. The settings are the command's options, such as `error=0.01`,
    `input_range=(0, 1)`, `input_bits=4` and `ticks=8`. There are also:

    calibrate: a file or arrays on which the widths are tested, in place of being proved.
    name: for a source in memory, what emitted code is called. A text's may have a suffix.
    example: a PyTorch module's input, or a tuple of them, where none can be guessed.
    progress: False for silence, or a function of what is counted, how many are done, and the total.
    """
    return Compilation(source, **settings)


def keywords(method: str = "compile") -> dict[str, str]:
    """The command's options that `compile` or a method of its result takes, with their help."""
    commands = {"compile": "settings", "save": "compile", "simulate": "system", "stream": "arrays"}
    if method != "compile" and not callable(getattr(Compilation, method, None)):
        raise ValueError(f"there is no method '{method}'")
    return {name: text for name, (_, text) in keywords_of(commands.get(method, method)).items()}


def doctor(board: File | None = None) -> Result:
    """Says which tools are missing for this board, or for all the built-in ones."""
    return Result(*_core.doctor(spelled("doctor", {"board": board})))


def __getattr__(name: str) -> Any:
    # PyTorch is optional, and slow to import.
    if name == "torch":
        return importlib.import_module(".torch", __name__)
    raise AttributeError(f"module 'satlin' has no attribute '{name}'")
