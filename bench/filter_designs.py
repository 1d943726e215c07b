"""Designs seeded filters with SciPy, and checks that satlin proves each and keeps to its bound.

Each runs on the signs of its reversed impulse response, which drive it furthest, then on noise off
any grid, then on silence. The reference is direct form I in integers of 256 fraction bits.

It then prints the widths of the corpus's filters, if $SATLIN_SHARED has them, and the time to
analyse some large filters.

Usage: filter_designs.py SATLIN [COUNT [FIRST_SEED]]
"""

import json
import math
import os
import resource
import subprocess
import sys
import tempfile
from fractions import Fraction
from pathlib import Path

import numpy
from scipy import signal

FAMILIES = ["butter", "cheby1", "cheby2", "ellip", "bessel"]
BANDS = ["lowpass", "highpass", "bandpass", "bandstop"]
LOWEST = 0.01 / 96_000  # Of the Nyquist frequency.
PLACES = 256
ROWS = 600

Ratio = tuple[list[float], list[float]]


def design(seed: int) -> tuple[str, list[Ratio]]:
    """The suffix of a filter's file, and its factors."""
    random = numpy.random.default_rng(seed)
    if seed % 20 == 19:
        taps = signal.firwin(int(random.integers(1, 64)) * 2 + 1, random.uniform(0.02, 0.9))
        return "fir", [(list(taps), [1.0])]
    as_ratio = seed % 20 == 18
    corner = 0.9 * math.exp(random.uniform(math.log(0.05 if as_ratio else LOWEST), 0))
    if seed % 20 == 17:
        notch = signal.iirnotch if random.integers(2) else signal.iirpeak
        b, a = notch(corner, 10 ** random.uniform(0.3, 3))
        return "sos", [(list(b), list(a))]
    band = BANDS[random.integers(4)]
    is_band = band.startswith("band")
    made = signal.iirfilter(
        random.integers(1, (16 // 2 if as_ratio else 16) // (2 if is_band else 1) + 1),
        [corner, min(corner * random.uniform(1.1, 4), 0.98)] if is_band else corner,
        rp=random.uniform(0.1, 2),
        rs=random.uniform(40, 100),
        btype=band,
        ftype=FAMILIES[random.integers(5)],
        output="ba" if as_ratio else "sos",
    )
    if as_ratio:
        return "tf", [(list(made[0]), list(made[1]))]
    return "sos", [(list(row[:3]), list(row[3:])) for row in made]


def filtered(factors: list[Ratio], samples: list[float]) -> list[Fraction]:
    values = [int(Fraction(sample) * 2**PLACES) for sample in samples]
    for numerator, denominator in factors:
        exact = [[Fraction(c) for c in row] for row in (numerator, denominator)]
        unit = max(c.denominator for row in exact for c in row)
        b, a = ([int(c * unit) for c in row] for row in exact)
        x, y = [0] * len(b) + values, [0] * len(a)
        for t in range(len(values)):
            total = sum(c * x[len(b) + t - k] for k, c in enumerate(b))
            y.append((total - sum(c * y[-k] for k, c in enumerate(a) if k > 0)) // a[0])
        values = y[len(a) :]
    return [Fraction(value, 2**PLACES) for value in values]


def trial(satlin: str, seed: int, folder: Path) -> tuple[str, float]:
    """What happened, and the largest error as a share of the bound."""
    suffix, factors = design(seed)
    rows = [b + a for b, a in factors] if suffix == "sos" else factors[0][: 2 - (suffix == "fir")]
    source, inputs, outputs = folder / f"f.{suffix}", folder / "in.npy", folder / "out.csv"
    # In full, since the filter is the decimals as written.
    source.write_text("\n".join(" ".join(str(Fraction(c)) for c in row) for row in rows))
    pulse = filtered(factors, [1.0] + [0.0] * (ROWS - 1))
    samples = [1.0 if value >= 0 else -1.0 for value in reversed(pulse)]
    samples += list(numpy.random.default_rng(seed).uniform(-1, 1, ROWS)) + [0.0] * ROWS
    numpy.save(inputs, samples)
    command = [satlin, "run", str(source), "--signal", str(inputs), "-o", str(outputs), "--json"]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        if "is unstable" in run.stderr:
            return "unstable as SciPy rounds it", 0
        print(f"seed {seed}: {run.stderr.strip()}")
        return "REFUSED", 0
    found = [Fraction(line) for line in outputs.read_text().split()[1:]]
    error = max(abs(a - b) for a, b in zip(found, filtered(factors, samples), strict=True))
    share = float(error) / json.loads(run.stdout)["error_bound"]
    if share > 1:
        print(f"seed {seed}: the error is {share} times its bound")
    return "proved" if share <= 1 else "OUTSIDE ITS BOUND", share


def analyze(satlin: str, source: Path, *options: str) -> None:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [satlin, "analyze", str(source), "--json", *options]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(
        f"{' '.join([source.name, *options])}: widest neuron "
        f"{max(neuron['bits'] for neuron in result['neurons'])} bits, bound "
        f"{result['error_bound']:.2g}, found {result['error_found']:.2g}, {seconds:.2f} s of CPU"
    )


def analyze_examples(satlin: str, folder: Path) -> None:
    for source in sorted(Path(os.environ.get("SATLIN_SHARED", "shared")).glob("models/*.sos")):
        analyze(satlin, source, "--input-bits=11", "--error=2^-12")
    bands = [signal.iirnotch(centre, 30) for centre in numpy.geomspace(0.002, 0.9, 64)]
    for name, rows in {
        "64_notches.sos": [numpy.concatenate(band) for band in bands],
        "order_24.tf": signal.butter(24, 0.4),
        "4095_taps.fir": signal.firwin(4095, 0.1),
    }.items():
        numpy.savetxt(folder / name, rows)
        analyze(satlin, folder / name)


def main() -> int:
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 400
    first = int(sys.argv[3]) if len(sys.argv) > 3 else 0
    with tempfile.TemporaryDirectory() as folder:
        results = [trial(sys.argv[1], seed, Path(folder)) for seed in range(first, first + count)]
    outcomes = [outcome for outcome, _ in results]
    for outcome in sorted(set(outcomes)):
        print(f"{outcome}: {outcomes.count(outcome)}")
    print(f"largest error: {max(share for _, share in results):.3f} of its bound")
    seconds = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    print(f"CPU time in satlin: {seconds / count:.3f} s a design")
    with tempfile.TemporaryDirectory() as folder:
        analyze_examples(sys.argv[1], Path(folder))
    return int(any(outcome.isupper() for outcome in outcomes))


if __name__ == "__main__":
    sys.exit(main())
