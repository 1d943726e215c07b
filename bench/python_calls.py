"""Times calls from Python, beside ONNX Runtime's if it is installed.

Usage: PYTHONPATH=build/python python3 bench/python_calls.py SHARED/models/gated

The call's own cost is that of an empty batch, which does all but the library's work.
"""

import importlib
import importlib.util
import sys
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy

import satlin

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
DIGITS = EXAMPLES / "pytorch/digits.onnx"


def microseconds(call: Callable[[], object], times: int) -> float:
    return 1e6 * min(timeit.repeat(call, timer=time.process_time, number=times)) / times


def onnx_runtime(file: Path, digit: Any) -> str:
    if importlib.util.find_spec("onnxruntime") is None:
        return "ONNX Runtime is not installed"
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(str(file), options, providers=["CPUExecutionProvider"])
    inputs = {session.get_inputs()[0].name: digit}
    theirs = microseconds(lambda: session.run(None, inputs), 5000)
    return f"ONNX Runtime {runtime.__version__} takes {theirs:.2f}"


def main(gated: Path) -> None:
    random = numpy.random.default_rng(0)
    reader = satlin.compile(DIGITS, error=0.01, input_bits=4)
    lowpass = satlin.compile(EXAMPLES / "lowpass.sos", error=2**-12)
    for name, model, rows in (
        ("1,250 digits of 8 rows", reader, random.integers(17, size=(1250, 8, 8)) / 16),
        ("10,000 samples through two sections", lowpass, random.random(10_000)),
        ("An empty batch", reader, numpy.empty((0, 8, 8))),
    ):
        print(f"{name}: {microseconds(lambda: model(rows), 1000):.2f} us")
    digit = numpy.loadtxt(gated / "digits_test.csv", "f", delimiter=",", skiprows=1)[None, :8, 1:]
    digit = numpy.ascontiguousarray(digit)
    for file, error, data in (
        (DIGITS, 0.01, None),
        (gated / "digits_gru32.onnx", 0.005, gated / "digits_train.csv"),
        (gated / "digits_gru32_stable.onnx", 0.01, None),
    ):
        model = satlin.compile(file, error=error, input_bits=4, calibrate=data)
        print(
            f"One digit through {file.stem}, {model.guarantee} in {model.widest_fraction_bits} "
            f"bits: {microseconds(lambda: model(digit), 5000):.2f} us; {onnx_runtime(file, digit)}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
