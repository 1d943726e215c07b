"""Other libraries' objects, as the files and arrays that satlin reads."""

from __future__ import annotations

import math
import os
import sys
from fractions import Fraction
from typing import Any

from ._errors import InputError


def is_instance(value: object, module: str, name: str) -> bool:
    """Imports nothing, since no object is of a library that has not been imported."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def doubles(samples: Any) -> Any:
    import numpy

    if is_instance(samples, "torch", "Tensor"):
        samples = samples.detach().cpu().double()
    try:
        array = numpy.asarray(samples)
        if array.dtype.kind in "biufO":
            return numpy.require(array, numpy.float64, "CA")
    except (TypeError, ValueError, OverflowError) as failure:
        raise InputError(f"it is not an array of real numbers: {failure}") from failure
    raise InputError(f"the array's type is {array.dtype}, but must be one of real numbers")


def is_ragged(samples: Any) -> bool:
    """Whether it is a list of arrays, each a sequence of its own length."""
    return isinstance(samples, list) and bool(samples) and getattr(samples[0], "ndim", 0) > 0


def arrays_in(samples: Any) -> list[Any]:
    return [doubles(each) for each in (samples if is_ragged(samples) else [samples])]


def filter_text(**tables: Any) -> bytes:
    """Each coefficient is written as the exact value of its double."""
    import numpy

    text = ""
    for label, table in tables.items():
        rows = numpy.atleast_2d(doubles(table))
        if rows.ndim > 2 or not all(map(math.isfinite, rows.flat)):
            raise InputError(f"the filter's {label} is not a table of finite numbers")
        cells = (" ".join(str(Fraction(cell)) for cell in row) for row in rows.tolist())
        text += f"{label} = [" + "\n".join(cells) + "]\n"
    return text.encode()


def are_sections(rows: Any) -> bool:
    """SciPy's have a0 = 1, which tells them from the b and a of a fifth-order filter."""
    return all(doubles(row).shape == (6,) and row[3] == 1 for row in rows)


def sections_of(zeros: Any, poles: Any, gain: Any) -> list[Any]:
    import numpy
    from scipy.signal import zpk2sos

    if [numpy.ndim(part) for part in (zeros, poles, gain)] != [1, 1, 0]:
        raise InputError("a tuple of three is (z, p, k); give (b, a, dt) as a dlti")
    try:
        return [*zpk2sos(zeros, poles, gain)]
    except ValueError as failure:
        raise InputError(f"the zeros and poles give no real sections: {failure}") from failure


def filter_file(design: Any) -> tuple[str, bytes]:
    """Tuples are as SciPy's design functions return them, with powers of 1/z."""
    import numpy

    if not isinstance(design, tuple):
        array = doubles(design)
        if array.ndim == 1:
            return ".fir", filter_text(h=array)
        if array.ndim != 2 or not are_sections(array):
            raise InputError(
                "a filter's array is taps, or sections of 6 columns with a0 = 1; (b, a) is a tuple"
            )
        return ".sos", filter_text(sos=array)
    if all(map(numpy.isscalar, design)) or (len(design) == 2 and are_sections(design)):
        raise InputError("a tuple holds a filter's parts; give taps or sections as an array")
    if len(design) == 2:
        if any(numpy.atleast_2d(doubles(part)).shape[0] > 1 for part in design):
            raise InputError("b and a must each be one row; give several outputs as (A, B, C, D)")
        return ".tf", filter_text(b=design[0], a=design[1])
    if len(design) == 3:
        return filter_file(sections_of(*design))
    if len(design) == 4 and not (numpy.ndim(design[0]) == 1 and numpy.isscalar(design[2])):
        return ".ss", filter_text(**dict(zip("ABCD", design)))
    raise InputError("a filter's tuple is (b, a), (z, p, k) or (A, B, C, D); a dlti has a dt")


def system_file(system: Any) -> tuple[str, bytes]:
    """A dlti has powers of z, so each pole beyond its zeros delays it by a sample."""
    if hasattr(system, "A"):
        return filter_file((system.A, system.B, system.C, system.D))
    is_polynomial = hasattr(system, "num")
    above, below = (system.num, system.den) if is_polynomial else (system.zeros, system.poles)
    delay = len(below) - len(above)
    if delay < 0 or above.ndim > 1:
        raise InputError("the system must be causal, and have one output unless it is a StateSpace")
    if is_polynomial:
        return filter_file(([0] * delay + [*above], below))
    return filter_file(sections_of(above, below, system.gain) + delay * [[0, 1, 0, 1, 0, 0]])


def source_file(
    source: Any, name: str | None, example: Any, ticks: Any
) -> tuple[str, bytes | None]:
    """A path, or else a file's name and content."""
    if is_instance(source, "torch.nn", "Module"):
        from .torch._export import exported

        return f"{name or type(source).__name__.lower()}.onnx", exported(source, example, ticks)
    if example is not None:
        raise InputError("`example` is for a PyTorch module")
    if isinstance(source, str) and ("\n" in source or (name and not os.path.isfile(source))):
        return name or "machine", source.encode()
    if isinstance(source, (str, os.PathLike)):
        if name:
            raise InputError("`name` is for a source that is not a file")
        return os.fspath(source), None
    source = getattr(source, "model_proto", source)
    if hasattr(source, "SerializeToString"):
        source = source.SerializeToString()
    if isinstance(source, bytes):
        return f"{name or 'model'}.onnx", source
    if is_instance(source, "scipy.signal", "lti"):
        raise InputError("the system is continuous; give its to_discrete()")
    if is_instance(source, "scipy.signal", "dlti"):
        suffix, content = system_file(source)
    elif isinstance(source, (tuple, list)) or hasattr(source, "__array__"):
        suffix, content = filter_file(source)
    else:
        raise TypeError(f"satlin cannot compile a {type(source).__name__}")
    return (name or "filter") + suffix, content
