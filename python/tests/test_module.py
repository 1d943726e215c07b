"""The module, with NumPy and SciPy but no PyTorch."""

import os
import pickle
import re
import runpy
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy
import pytest
import scipy.signal
from places import BUILD, EXAMPLES, command, python_in

import satlin

DIGITS = EXAMPLES / "pytorch/digits.onnx"
IMAGES = numpy.loadtxt(EXAMPLES / "pytorch/digits_test.csv", delimiter=",", skiprows=1)
IMAGES = IMAGES[:, 1:].reshape(-1, 8, 8)
SCORES = numpy.loadtxt(EXAMPLES / "pytorch/digits_scores.csv", delimiter=",", skiprows=1)[:, :-1]
NOISE = numpy.random.default_rng(1).uniform(-1, 1, 300)
SECTIONS = scipy.signal.butter(4, 0.1, output="sos")
READER = satlin.compile(DIGITS, error=0.01, input_range=(0, 1), input_bits=4)
LOWPASS = satlin.compile(SECTIONS, error=1e-4)


def is_within(compiled: satlin.Compilation, samples: Any, expected: Any) -> bool:
    outputs = compiled(samples)
    assert outputs.shape == expected.shape and outputs.dtype == numpy.float64
    return bool(abs(outputs - expected).max() <= compiled.error_bound)


def test_results_are_the_commands() -> None:
    printed = command("analyze", DIGITS, "--error", 0.01, "--input-range", "0:1", "--input-bits", 4)
    for name in ("guarantee", "error_bound", "conditions", "widest_fraction_bits"):
        assert getattr(READER, name) == printed[name]
    assert READER.widths == {each["name"]: each["fraction_bits"] for each in printed["neurons"]}
    assert 0 < max(READER.output_bounds.values()) <= Fraction(printed["error_bound"])
    assert list(READER.output_bounds) == READER.outputs and len(READER.inputs) == 8


def test_each_option_of_a_command_is_a_keyword() -> None:
    methods = {"compile": "save", "system": "simulate"}
    for name in "compile run analyze check emit build flash report system".split():
        text = subprocess.run([BUILD / "satlin", name, "--help"], capture_output=True, text=True)
        flags = set(re.findall(r"^ +(?:-\w, ?)?--([\w-]+)", text.stdout, re.MULTILINE))
        keywords = {each.replace("_", "-") for each in satlin.keywords(methods.get(name, name))}
        assert len(flags) > 10 and flags - keywords == {"help", "json"}


def test_a_model_takes_a_batch_a_sequence_or_a_list_in_any_layout() -> None:
    assert is_within(READER, IMAGES, SCORES) and is_within(READER, IMAGES[3], SCORES[3])
    scores = READER(IMAGES)
    for same in (numpy.asfortranarray(IMAGES), IMAGES.tolist(), list(IMAGES)):
        assert numpy.array_equal(READER(same), scores)
    for kind in ("f2", "f4", ">f8"):
        assert numpy.array_equal(READER(IMAGES.astype(kind)), scores)
    assert numpy.array_equal(READER(IMAGES, on="host"), scores)
    assert READER(IMAGES[:0]).shape == (0, 10)


def test_one_input_needs_no_axis() -> None:
    rows = NOISE.reshape(3, 100)
    assert is_within(LOWPASS, rows, scipy.signal.sosfilt(SECTIONS, rows))
    assert LOWPASS(NOISE[:, None]).shape == (300, 1)
    assert LOWPASS(numpy.ones(5, int)).shape == (5,)
    ragged = [NOISE[:7], NOISE[:20]]
    for outputs in (LOWPASS(ragged), LOWPASS(ragged, on="host")):
        assert [len(each) for each in outputs] == [7, 20]
        assert numpy.array_equal(outputs[1], LOWPASS(NOISE)[:20])


def test_scipys_filters_compute_what_scipy_does() -> None:
    b, a = scipy.signal.cheby1(3, 1, 0.3)
    taps = scipy.signal.firwin(6, 0.3)
    for design in ((b, a), scipy.signal.tf2zpk(b, a), scipy.signal.tf2ss(b, a)):
        assert is_within(satlin.compile(design), NOISE, scipy.signal.lfilter(b, a, NOISE))
    assert is_within(satlin.compile(taps), NOISE, scipy.signal.lfilter(taps, 1, NOISE))
    delaying = scipy.signal.dlti([1, 0.5], [1, -0.5, 0.2, 0.1])
    for system in (delaying, delaying.to_zpk(), delaying.to_ss()):
        assert is_within(satlin.compile(system), NOISE, delaying.output(NOISE, None)[1][:, 0])


def test_what_only_looks_like_a_filter_is_refused() -> None:
    b, a = scipy.signal.butter(5, 0.3)
    faults: list[tuple[Any, str]] = [
        ([b, a], "a0 = 1"),
        ((0.5, 0.5), "as an array"),
        ((0.25,) * 4, "as an array"),
        (tuple(SECTIONS), "as an array"),
        (([b, b], a), "one row"),
        (scipy.signal.cont2discrete(([1], [1, 1]), 0.1), "dlti"),
        (([0.5], [0.1], 1, 0.01), "dlti"),
        (([0.5j], [0.1], 1), "no real sections"),
        ([[1, 2], [3]], "not an array"),
    ]
    for design, message in faults:
        with pytest.raises(satlin.InputError, match=message):
            satlin.compile(design)


def test_a_range_holds_the_doubles_that_name_it() -> None:
    for end in (0.1, 0.3, numpy.float32(0.1)):
        assert satlin.compile([0.5, 0.5], input_range=(-end, end))([end, -end]).shape == (2,)
    ranges = numpy.array([[0, 1]] * 7 + [[0, 2]])
    assert (
        satlin.compile(DIGITS, error=0.1, input_range=ranges).conditions["input_range"][-3:]
        == "0:2"
    )


def test_a_stream_goes_on_and_starts_again_on_each_target() -> None:
    for stream in (LOWPASS.stream(), LOWPASS.stream(on="microbit")):
        blocks = [stream(block) for block in numpy.split(NOISE[:60], [1, 1, 25])]
        assert numpy.array_equal(numpy.concatenate(blocks), LOWPASS(NOISE[:60]))
        stream.reset()
        assert numpy.array_equal(stream(NOISE[:9]), LOWPASS(NOISE[:9]))
    for stream in (READER.stream(), READER.stream(on="host")):
        stream(IMAGES[0, :3])
        assert numpy.array_equal(stream(IMAGES[0, 3:]), READER(IMAGES[0]))
        with pytest.raises(satlin.InputError, match="sequences of 8 rows"):
            stream(IMAGES[0, :1])


def test_calibration_on_an_array_is_that_on_its_file() -> None:
    tested = satlin.compile(DIGITS.read_bytes(), error=0.05, calibrate=IMAGES)
    from_file = satlin.compile(DIGITS, error=0.05, calibrate=EXAMPLES / "pytorch/digits_test.csv")
    assert (tested.guarantee, tested.error_bound, len(tested.outputs)) == ("tested", None, 10)
    assert numpy.array_equal(tested(IMAGES), from_file(IMAGES))
    assert abs(tested(IMAGES) - SCORES).max() < 0.05
    assert numpy.array_equal(tested(IMAGES, on="host"), tested(IMAGES))


def test_a_broken_condition_is_noticed() -> None:
    tested = satlin.compile(SECTIONS, error=0.01, input_range=(-1, 1), calibrate=NOISE / 20)
    for target in (dict[str, str](), {"on": "host"}):
        with pytest.warns(satlin.GuaranteeWarning, match="left the calibrated ranges"):
            tested(numpy.ones(50), **target)
        with pytest.warns(satlin.GuaranteeWarning, match="64 samples are off the grid"):
            READER(IMAGES[0] / 2 + 0.01, **target)
    flagged = tested.run(numpy.arange(50) > 9)
    assert not flagged and flagged.saturated[-1] and not flagged.saturated[0]
    assert READER.run(IMAGES[0] / 2 + 0.01).error_bound > READER.error_bound


def test_machines_and_nets_give_fractions() -> None:
    beaver = satlin.compile("1RB1LB_1LA1RZ")
    ran = beaver.run(dump=True, trace=True)
    assert (ran.steps, ran.nonblank, beaver.guarantee, beaver.error_bound) == (6, 4, "exact", 0)
    assert len(ran.trace) >= 6 and all(type(value) is Fraction for value in ran.values.values())
    assert satlin.compile("1RB1LB_1LA1RZ", universal=True).run().nonblank == 4
    adder = satlin.compile((EXAMPLES / "adder.yaml").read_text(), input="1+1")
    assert (
        adder.run(input="101+11").tape
        == command("run", EXAMPLES / "adder.yaml", "--input", "101+11")["tape"]
    )
    assert adder.run().tape != adder.run(input="101+11").tape
    third = satlin.compile("satlin 1\ninput u\nx' = sat(x/3 + u/3)\noutput x\n")
    assert third([1, 1], fractions=True).tolist() == [Fraction(1, 3), Fraction(4, 9)]
    with pytest.raises(satlin.LimitError, match="fractions=True"):
        third([1, 1])


def test_it_checks_emits_builds_and_reports(tmp_path: Path) -> None:
    negate = satlin.compile(EXAMPLES / "negate.yaml", input="01")
    assert negate.check().verdict == "proved"
    refuted = satlin.compile(EXAMPLES / "stack_top.net", error=1e-3, ticks=20)
    assert not refuted.check(EXAMPLES / "stack_top_edited.net")
    emitted = LOWPASS.emit("c", tmp_path / "-c d", name="low")
    assert emitted.error_bound == LOWPASS.error_bound and (tmp_path / "-c d/low.c").exists()
    assert Path(LOWPASS.build("microbit", tmp_path).image).exists()
    assert not LOWPASS.flash("microbit", dry_run=True).flashed
    assert LOWPASS.save(tmp_path / "low.net").neurons > 0
    assert "tools" in satlin.doctor("microbit")
    report = LOWPASS.report(signal=NOISE, board="microbit", time_limit=0.2)
    assert "<html" in report.html and "<html" not in report._repr_html_()
    assert "&lt;b&gt;" in satlin.compile([1.0], name="<b>")._repr_html_()


def test_errors_have_fields() -> None:
    unstable = "satlin 1\ninput u\nx' = sat(3*x - 1/2 + u/1.1)\noutput x\n"
    with pytest.raises(satlin.UnmetError) as unmet:
        satlin.compile(unstable, error=1e-3, input_bits=8).analyze()
    copy = pickle.loads(pickle.dumps(unmet.value))
    assert copy.code == "unmet" and int(copy.advice["ticks"]) > 0 and str(copy) == copy.message
    faults: dict[str, Any] = {
        "^mine.net:2": lambda: satlin.compile("satlin 1\nx' = = 1\n", name="mine.net"),
        "cannot read": lambda: satlin.compile("absent.onnx"),
        "^`input_bits`: '0.5' is not a whole": lambda: satlin.compile(SECTIONS, input_bits=0.5),
        "LO is above HI": lambda: satlin.compile(SECTIONS, input_range=(1, -1)),
        "one such pair": lambda: satlin.compile(SECTIONS, input_range=1),
        "must have no folder": lambda: satlin.compile(SECTIONS, name="../up"),
        "not a file": lambda: satlin.compile(str(DIGITS), name="digits"),
        "continuous": lambda: satlin.compile(scipy.signal.lti([1], [1, 1])),
        "a row must have 8": lambda: satlin.compile(DIGITS, calibrate=NOISE),
        "^calibrate:1: nan": lambda: satlin.compile(SECTIONS, calibrate=[numpy.nan]),
        "must be a file": lambda: LOWPASS.analyze(calibrate=NOISE),
        "outside its range": lambda: LOWPASS([0, 2]),
        "nan is not a finite": lambda: LOWPASS([numpy.nan], on="exact"),
        "complex128": lambda: LOWPASS(NOISE * 1j),
        r"must be \(rows, 8\)": lambda: READER(NOISE),
        "would replace": lambda: READER.report(DIGITS),
    }
    for message, fault in faults.items():
        with pytest.raises(satlin.InputError, match=message):
            fault()
    with pytest.raises(TypeError, match="no keyword 'eror'"):
        satlin.compile(SECTIONS, eror=1)


def test_ctrl_c_stops_a_long_call_while_other_threads_run() -> None:
    seen = []

    def interrupt(what: str, done: int, total: int) -> None:
        seen.append(what)
        if done > 0:
            os.kill(os.getpid(), signal.SIGINT)

    endless = satlin.compile("1RB1LB_1LA1RA", progress=interrupt)
    with pytest.raises(KeyboardInterrupt):
        endless.run()
    assert seen[-1] == "ticks" and endless.run(steps=5).steps == 5

    slow = satlin.compile(numpy.sin(numpy.arange(1000)) / 1000, error=1e-9).stream()
    first = slow(NOISE)
    slow.reset()
    samples = numpy.ones(10_000_000)
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
        slow(samples)
    assert numpy.array_equal(slow(NOISE), first)


def test_threads_share_a_compilation() -> None:
    with ThreadPoolExecutor(4) as threads:
        assert numpy.array_equal(list(threads.map(READER, [*IMAGES] * 50)), [*READER(IMAGES)] * 50)


def test_the_filter_example_reaches_a_board(tmp_path: Path, monkeypatch: Any) -> None:
    monkeypatch.chdir(tmp_path)
    assert (
        runpy.run_path(str(EXAMPLES / "python/filter_to_board.py"))["lowpass"].guarantee == "proved"
    )


def test_the_manuals_code_runs(tmp_path: Path, monkeypatch: Any) -> None:
    monkeypatch.chdir(tmp_path)
    exec("".join(python_in("python.md")), {})
    assert (tmp_path / "generated/lowpass.c").exists()


def test_the_manual_has_every_public_name() -> None:
    page = (EXAMPLES.parent / "docs/python.md").read_text()
    members = [*vars(satlin.Compilation), *vars(satlin.Stream), *vars(satlin.Result({}, 0))]
    public = [name for name in [*satlin.__all__, *members] if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"[`.]{name}[`(]", page)] == []
