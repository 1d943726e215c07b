"""The library's errors, as exceptions."""

from __future__ import annotations

from typing import Any


class Error(Exception):
    """`advice` has each keyword that the message names, with a value's text or None."""

    code = ""

    def __init__(self, message: str, advice: dict[str, str | None] | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.advice = advice or {}

    def __str__(self) -> str:
        return self.message


class InputError(Error, ValueError):
    """A source, a sample or a keyword's value is wrong."""

    code = "bad-input"


class UnmetError(Error):
    """The error bound cannot be met."""

    code = "unmet"


class LimitError(Error):
    """A stated limit was passed, or a tool is missing or failed."""

    code = "limit"


class GuaranteeWarning(UserWarning):
    """Some samples broke a condition of the guarantee, so it does not cover their outputs."""


def error_from(fields: dict[str, Any]) -> Error:
    kinds = {kind.code: kind for kind in (InputError, UnmetError, LimitError)}
    return kinds[fields["code"]](fields["message"], fields["advice"])
