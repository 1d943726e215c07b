"""Prints the widths and errors of trained networks, as the rows of two Markdown tables.

Usage: PYTHONPATH=build/python python3 bench/model_widths.py SHARED/models

It trains the RNNs of 64 and 128 units with examples/pytorch/train_digits.py, so it needs PyTorch and
python3-sklearn.
"""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy

import satlin

CHECKOUT = Path(__file__).resolve().parents[1]


def show(*cells: object) -> None:
    texts = (f"{cell:.2g}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(texts), "|", flush=True)


def table_in(file: Path) -> Any:
    return numpy.loadtxt(file, delimiter=",", skiprows=1)


def plain_rnns(models: Path, scratch: Path) -> None:
    for units in ("64", "128"):
        script = CHECKOUT / "examples/pytorch/train_digits.py"
        command = [sys.executable, str(script), str(scratch / units), "--units", units]
        subprocess.run([*command, "--torchscript"], check=True, capture_output=True)
    show("Model", "`--error`", "Fraction bits", "Bound proved", "Worst error found")
    for name, file, error in (
        ("16 units", CHECKOUT / "examples/pytorch/digits.onnx", 0.01),
        ("32 units", models / "digits_rnn32.onnx", 0.01),
        ("64 units", scratch / "64.onnx", 0.01),
        ("128 units", scratch / "128.onnx", 0.01),
        ("16 units of tanh", CHECKOUT / "tests/model/data/tanh16.onnx", 0.1),
    ):
        found = satlin.compile(file, error=error, input_bits=4).analyze()
        show(name, error, found.widest_fraction_bits, found.error_bound, found.error_found)
    data = models / "gated/digits_train.csv"
    found = satlin.compile(
        models / "digits_rnn32.onnx", error=0.05, input_bits=4, calibrate=data
    ).analyze()
    on_data = f"{found.error_on_data:.2g} on the training digits"
    show("32 units, calibrated", 0.05, found.widest_fraction_bits, "None", on_data)


def gated_model(folder: Path, facts: dict[str, str]) -> None:
    file = folder / f"{facts['model']}.onnx"
    known = {"input_range": facts["input_range"], "input_bits": facts["input_bits"]}
    try:
        proved = satlin.compile(file, error=0.01, ticks=facts["steps"], **known)
        proof: tuple[object, object] = proved.widest_fraction_bits, proved.error_bound
    except satlin.UnmetError:
        proof = "Refused", ""
    rows = table_in(folder / f"{facts['data']}_test.csv")
    sequences = numpy.split(rows[:, 1:], numpy.flatnonzero(numpy.diff(rows[:, 0])) + 1)
    wanted = table_in(folder / f"{facts['model']}_scores.csv")[:, :-1]
    data = folder / f"{facts['data']}_train.csv"
    tested = satlin.compile(file, error=0.005, calibrate=data, **known)
    ran = tested.run(sequences)
    scores = numpy.array(ran.outputs)
    changed = (scores.argmax(1) != wanted.argmax(1)).sum()
    on_test = tested.widest_fraction_bits, abs(scores - wanted).max(), changed, ran.saturated_rows
    show(f"`{facts['model']}`", facts["steps"], *proof, *on_test)


def main(models: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        plain_rnns(models, Path(scratch))
    print()
    calibrated = "Fraction bits, calibrated", "Worst test error", "Decisions changed", "Saturated"
    show("Model", "Steps", "Fraction bits, proved", "Bound proved", *calibrated)
    folder = models / "gated"
    with open(folder / "models.tsv") as file:
        for facts in csv.DictReader(file, delimiter="\t"):
            gated_model(folder, facts)
    pedal = satlin.compile(
        folder / "pedal_lstm20.onnx", error=0.001, calibrate=folder / "pluck_train.wav"
    )
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "out.npy")
        ran = pedal.run(folder / "pluck_test.wav", output=output)
        wanted = numpy.load(folder / "pedal_lstm20_out.npy").ravel()
        error = abs(numpy.load(output).ravel() - wanted).max()
    on_test = pedal.widest_fraction_bits, error, "", ran.saturated_rows
    show("`pedal_lstm20`, at `--error 0.001`", "For ever", "", "", *on_test)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
