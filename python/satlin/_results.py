"""What the calls give back."""

from __future__ import annotations

import html
from typing import Any


class Result:
    """What the command prints with --json. A field is `result.name` or `result["name"]`."""

    def __init__(self, fields: dict[str, Any], exit_status: int) -> None:
        self.fields = fields
        self.exit_status = exit_status

    def __bool__(self) -> bool:
        """False if a check is refuted or undecided, or a run has met a limit."""
        return self.exit_status == 0

    def __getitem__(self, name: str) -> Any:
        return self.fields[name]

    def __contains__(self, name: str) -> bool:
        return name in self.fields

    def __getattr__(self, name: str) -> Any:
        if name == "fields" or name not in self.fields:
            raise AttributeError(f"the result has no field '{name}'")
        return self.fields[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.fields]

    def __repr__(self) -> str:
        brief = (
            f"{name}={value!r}" if isinstance(value, (str, int, float)) else f"{name}=..."
            for name, value in self.fields.items()
        )
        return f"{type(self).__name__}({', '.join(brief)})"


class Report(Result):
    """A result with its page, as `html`. A notebook shows the page."""

    html: str

    def _repr_html_(self) -> str:
        size = 'style="width: 100%; height: 40em; border: 0"'
        return f'<iframe sandbox="allow-scripts" {size} srcdoc="{html.escape(self.html)}"></iframe>'


def table(rows: dict[str, object]) -> str:
    cell = '<{0} style="text-align: left">{1}</{0}>'.format
    lines = (cell("th", key) + cell("td", html.escape(str(value))) for key, value in rows.items())
    return "<table>" + "".join(f"<tr>{line}</tr>" for line in lines) + "</table>"
