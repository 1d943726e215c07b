"""Prints the nanoseconds of CPU time that SciPy's sosfilt takes for a sample, at best.

Usage: models_sosfilt.py FILTER.sos SAMPLES
"""

import sys
import time

import numpy
from scipy.signal import sosfilt

ROUNDS = 100


def main() -> None:
    sections = numpy.loadtxt(sys.argv[1], delimiter=",", ndmin=2)
    signal = numpy.random.default_rng(1).uniform(-1, 1, int(sys.argv[2]))
    times = []
    for _ in range(ROUNDS):
        start = time.thread_time_ns()
        sosfilt(sections, signal)
        times.append(time.thread_time_ns() - start)
    print(min(times) / len(signal))


if __name__ == "__main__":
    main()
