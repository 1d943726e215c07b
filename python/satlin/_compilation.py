"""A source with its settings, and what can be done with it."""

from __future__ import annotations

import contextlib
import os
import tempfile
import threading
import warnings
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from . import _core
from ._errors import Error, GuaranteeWarning, InputError, LimitError
from ._jobs import Progress, Value, run_job
from ._keywords import keywords_of, spelled
from ._results import Report, Result, table
from ._sources import arrays_in, doubles, is_ragged, source_file

File = str | os.PathLike[str]


def is_array(signal: Any) -> bool:
    return not (signal is None or isinstance(signal, (str, os.PathLike)))


def warn_of(rounded: int, saturated: int, depth: int = 3) -> None:
    if rounded:
        text = f"{rounded} samples are off the grid of `input_bits`; run() gives a bound for them"
        warnings.warn(text, GuaranteeWarning, stacklevel=depth)
    if saturated:
        text = f"{saturated} rows left the calibrated ranges and may be wrong; run() says which"
        warnings.warn(text, GuaranteeWarning, stacklevel=depth)


def on_host(runner: _core.Runner, samples: Any, is_stream: bool) -> Any:
    outputs = [runner.run(array, is_stream) for array in arrays_in(samples)]
    return outputs if is_ragged(samples) else outputs[0]


class Compilation:
    """A source in fixed point, with its guarantee. `satlin.compile` makes one.

    Each method takes its command's options as keywords, which `satlin.keywords` lists. They
    override those that were given to `compile`, for that call.
    """

    def __init__(
        self,
        source: Any,
        *,
        calibrate: Any = None,
        name: str | None = None,
        example: Any = None,
        progress: Progress | bool = True,
        **settings: Any,
    ) -> None:
        data = arrays_in(calibrate) if is_array(calibrate) else None
        self._settings = spelled("settings", settings | {"calibrate": None if data else calibrate})
        self._has_arrays = bool(data)
        self._progress = progress
        self._turn = threading.RLock()
        self._runner: _core.Runner | None = None
        file, content = source_file(source, name, example, settings.get("ticks"))
        self.name = Path(file).name
        self._source = _core.Source(_core.Job(), file, content, self._settings, data)
        self._folder = "" if content is None else self._source.path().removesuffix(file)
        self._is_model = self._job(self._source.load)
        if self._is_model:
            # A bound that cannot be met is raised here, and not at the first call.
            _ = self._description

    def _job(self, work: Callable[[_core.Job], Value]) -> Value:
        with self._turn:
            try:
                return run_job(work, self._progress)
            except Error as error:
                error.message = error.message.replace(self._folder, "")
                raise

    def _keywords(self, command: str, given: dict[str, Any]) -> dict[str, str | None]:
        if "calibrate" in given:
            data = given["calibrate"]
            if is_array(data) or (data is None and self._has_arrays):
                raise InputError("a method's `calibrate` must be a file; compile takes arrays")
        own = (item for item in self._settings.items() if item[0] in keywords_of(command))
        return {name: text for name, text in own if name not in given} | spelled(command, given)

    def _command(self, command: str, **given: Any) -> Result:
        keywords = self._keywords(command, given)
        return Result(*self._job(lambda job: self._source.call(job, command, keywords)))

    @cached_property
    def _description(self) -> tuple[dict[str, Any], dict[str, Fraction]]:
        return self._job(self._source.describe)

    @property
    def guarantee(self) -> Literal["exact", "proved", "tested"]:
        """The kind of promise. `str` of the compilation states it in full."""
        kind: Literal["exact", "proved", "tested"] = self._description[0]["guarantee"]
        return kind

    @property
    def error_bound(self) -> float | None:
        """The most that any output is from the source's, rounded up. None if only tested."""
        return self._description[0].get("error_bound")

    @property
    def output_bounds(self) -> dict[str, Fraction]:
        """Each output's exact bound. Empty if only tested."""
        return dict(self._description[1])

    @property
    def conditions(self) -> dict[str, Any]:
        """The guarantee's `input_range`, and any `input_bits`, `ticks` and `cells`."""
        return dict(self._description[0]["conditions"])

    @property
    def inputs(self) -> list[str]:
        """The names of an input row's columns."""
        return list(self._description[0]["inputs"])

    @property
    def outputs(self) -> list[str]:
        """The names of an output row's columns."""
        return list(self._description[0]["outputs"])

    @property
    def widest_fraction_bits(self) -> int:
        """The most fraction bits that any rounded value has."""
        return int(self._description[0]["widest_fraction_bits"])

    @cached_property
    def widths(self) -> dict[str, int]:
        """Each register's fraction bits. `analyze` has the other widths."""
        return {neuron["name"]: neuron["fraction_bits"] for neuron in self.analyze().neurons}

    def _host_runner(self) -> _core.Runner | None:
        """The host's vector kernels, or None for a source that they cannot run."""
        with contextlib.suppress(LimitError):
            if self._is_model:
                return self._job(lambda job: self._source.runner(job, warn_of))
        return None

    def __call__(self, samples: Any, **target: Any) -> Any:
        """The outputs for a sequence or a batch, each from the initial state, as doubles.

        `samples` has the shape (rows, inputs) or (sequences, rows, inputs), or is a list of arrays.
        With one input, the last axis may be left out. A model that reads only its last step gives
        no axis for rows. The keywords are those of `run`, such as `on="microbit"`.
        """
        if not target:
            runner = self._runner = self._runner or self._host_runner()
            if runner:
                outputs = runner.run(samples, False)
                return on_host(runner, samples, False) if outputs is None else outputs
        return Feed(self, target, is_stream=False).outputs(samples)

    def stream(self, **target: Any) -> Stream:
        """A function of rows that goes on from its last call. The keywords are `run`'s."""
        return Stream(self, target)

    def run(self, signal: Any = None, **options: Any) -> Result:
        """Runs a machine on its word, or any net on a signal: a file, or arrays as in a call.

        With arrays the result has `outputs`, which are Fractions if `fractions=True`. With
        `dump=True` it has `values`, each neuron's last value as a Fraction.
        """
        if not is_array(signal):
            result = self._command("run", signal=signal, **options)
        else:
            result = Feed(self, options, is_stream=False).run(signal)
        if "values" in result:
            result.fields["values"] = {
                name: _core.fraction(text) for name, text in result.values.items()
            }
        return result

    def analyze(self, **options: Any) -> Result:
        """Gives all the widths, the worst error found, and estimates for the boards."""
        return self._command("analyze", **options)

    def check(self, net: File | None = None, **options: Any) -> Result:
        """Proves that the net, its datapath and, with `rtl=True`, its RTL do as the source does."""
        return self._command("check", net=net, **options)

    def save(self, output: File, **options: Any) -> Result:
        """Writes the exact net, as the command `compile` does."""
        return self._command("compile", output=output, **options)

    def emit(self, to: str, output: File, **options: Any) -> Result:
        """Writes "c" or "verilog" in the folder `output`."""
        return self._command("emit", to=to, output=output, **options)

    def build(self, board: File, output: File, **options: Any) -> Result:
        """Writes a bitstream or firmware in the folder `output`."""
        return self._command("build", board=board, output=output, **options)

    def flash(self, board: File, **options: Any) -> Result:
        """Builds for a board and programs it, unless `dry_run=True`."""
        return self._command("flash", board=board, **options)

    def simulate(self, board: File, **options: Any) -> Result:
        """Emulates a microcontroller that feeds words to a machine, as `satlin system` does."""
        return self._command("system", board=board, **options)

    def report(self, output: File | None = None, signal: Any = None, **options: Any) -> Report:
        """Makes the report page, and writes it to any `output`. `signal` is a file or an array."""
        with tempfile.TemporaryDirectory() as folder:
            page = Path(output or Path(folder, "report.html"))
            if is_array(signal):
                import numpy

                numpy.save(Path(folder, "signal.npy"), doubles(signal))
                signal = Path(folder, "signal.npy")
            result = self._command("report", output=page, signal=signal, **options)
            report = Report(result.fields | ({} if output else {"files": []}), result.exit_status)
            report.html = page.read_text(encoding="utf-8")
        return report

    def __str__(self) -> str:
        return f"{self.name}: {self._description[0]['statement']}"

    def __repr__(self) -> str:
        return f"<satlin.Compilation of {self.name}>"

    def _repr_html_(self) -> str:
        return table(
            {
                "Source": self.name,
                "Guarantee": self._description[0]["statement"],
                "Inputs": len(self.inputs),
                "Outputs": len(self.outputs),
                "Widest fraction bits": self.widest_fraction_bits,
            }
        )


class Feed:
    """Arrays on any target, a row at a time."""

    def __init__(self, compilation: Compilation, target: dict[str, Any], is_stream: bool) -> None:
        target = dict(target)
        self._as_fractions = bool(target.pop("fractions", False))
        keywords = compilation._keywords("arrays", target)
        self._job = compilation._job
        self._feed = self._job(lambda job: compilation._source.feed(job, keywords, is_stream))

    def run(self, samples: Any) -> Result:
        import numpy

        arrays = arrays_in(samples)
        given, ran = self._job(lambda job: self._feed.run(job, arrays, self._as_fractions))
        result = Result(*ran)
        if given:
            outputs = [numpy.array(values).reshape(shape) for shape, values in given]
            result.fields["outputs"] = outputs if is_ragged(samples) else outputs[0]
        return result

    def outputs(self, samples: Any) -> Any:
        result = self.run(samples)
        if "outputs" not in result:
            raise LimitError(f"the run stopped after {result.ticks} ticks: {result.status}")
        if not result.fields.get("agrees", True):
            raise LimitError(result.cosim)
        rounded = result.rounded_samples if self._feed.has_declared_grid() else 0
        warn_of(rounded, result.fields.get("saturated_rows", 0), depth=4)
        return result.outputs


class Stream:
    """One sequence, a block of rows a call. `Compilation.stream` makes one."""

    def __init__(self, compilation: Compilation, target: dict[str, Any]) -> None:
        self._compilation = compilation
        self._target = target
        self._runner = None if target else compilation._host_runner()
        self.reset()

    def reset(self) -> None:
        """Goes back to the initial state."""
        if self._runner:
            self._runner.reset()
        else:
            # A real board's port must be closed before it is opened again.
            self._feed: Any = None
            self._feed = Feed(self._compilation, self._target, is_stream=True)

    def __call__(self, rows: Any) -> Any:
        """The outputs for the next rows, of the shape (rows, inputs) or (rows,)."""
        if not self._runner:
            return self._feed.outputs(doubles(rows))
        outputs = self._runner.run(rows, True)
        return self._runner.run(doubles(rows), True) if outputs is None else outputs
