"""Times calls from Python, beside ONNX Runtime's if it is installed.

Usage: PYTHONPATH=build/python python3 bench/python_calls.py

The call's own cost is that of an empty batch, which does all but the library's work.
"""

import importlib
import importlib.util
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy

import satlin

EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
DIGITS = EXAMPLES / "pytorch/digits.onnx"


def microseconds(call: Callable[[], object], times: int) -> float:
    return 1e6 * min(timeit.repeat(call, timer=time.process_time, number=times)) / times


def main() -> None:
    random = numpy.random.default_rng(0)
    digit = (random.integers(17, size=(1, 8, 8)) / 16).astype(numpy.float32)
    digits = random.integers(17, size=(1250, 8, 8)) / 16
    reader = satlin.compile(DIGITS, error=0.01, input_bits=4)
    lowpass = satlin.compile(EXAMPLES / "lowpass.sos", error=2**-12)
    for name, model, rows in (
        ("digits", reader, digits),
        ("lowpass", lowpass, random.random(10_000)),
    ):
        empty = rows[None, :][:0] if rows.ndim == 1 else rows[:0]
        whole, own = microseconds(lambda: model(rows), 200), microseconds(
            lambda: model(empty), 5000
        )
        print(f"{name}, 10,000 rows: {whole:.1f} us, of which the call takes {own:.2f}")
    ours = microseconds(lambda: reader(digit), 5000)
    print(f"one digit: {ours:.2f} us")
    if importlib.util.find_spec("onnxruntime") is None:
        return print("ONNX Runtime is not installed")
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(str(DIGITS), options, providers=["CPUExecutionProvider"])
    theirs = microseconds(lambda: session.run(None, {"rows": digit}), 5000)
    print(f"ONNX Runtime {runtime.__version__}: {theirs:.2f} us, {theirs / ours:.1f} times as long")


if __name__ == "__main__":
    main()
