"""Python's values as the text of the command's options, which the command's own code then reads."""

from __future__ import annotations

import functools
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import Any

from . import _core
from ._errors import InputError

keywords_of = functools.cache(_core.keywords_of)


def plain(value: Any) -> Any:
    """An array or a tensor as lists, and its scalars as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value


def range_text(ends: Any) -> str:
    if isinstance(ends, str):
        return ends
    ends = [plain(end) for end in ends] if isinstance(ends, Iterable) else [ends]
    if not all(isinstance(end, numbers.Real) for end in ends) and len(ends) > 0:
        return ",".join(map(range_text, ends))
    if len(ends) != 2 or not all(map(math.isfinite, ends)):
        raise InputError("`input_range` is (low, high), or one such pair for each input")
    # The double 0.1 is above a tenth, and the range must hold both.
    low, high = ((Fraction(str(end)), Fraction(end)) for end in ends)
    return f"{min(low)}:{max(high)}"


def text_of(name: str, value: Any) -> str:
    value = plain(value)
    if name == "input_range":
        return range_text(value)
    if isinstance(value, Mapping):
        value = [f"{key}={item}" for key, item in value.items()]
    if isinstance(value, (str, os.PathLike)):
        return str(os.fspath(value))
    if isinstance(value, numbers.Number) and not isinstance(value, bool):
        return str(value)
    if not isinstance(value, Iterable):
        raise TypeError(f"{name} cannot be {value!r}")
    items = [text_of(name, item) for item in value]
    if any("," in item for item in items):
        raise InputError(f"an item of `{name}` cannot have a comma")
    return ",".join(items)


def spelled(command: str, keywords: Mapping[str, Any]) -> dict[str, str | None]:
    """A keyword that is None, or a flag that is False, is left out."""
    known = keywords_of(command)
    texts: dict[str, str | None] = {}
    for name, value in keywords.items():
        if name not in known:
            raise TypeError(f"there is no keyword '{name}' here; there are {', '.join(known)}")
        is_flag, _ = known[name]
        if is_flag and value not in (None, False, True):
            raise TypeError(f"{name} is True or False, not {value!r}")
        if value if is_flag else value is not None:
            texts[name] = None if is_flag else text_of(name, value)
    return texts
