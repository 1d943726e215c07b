"""Prints the nanoseconds of CPU time that SciPy takes for a sample, at best.

It runs sections with sosfilt, and a column of taps with lfilter.

Usage: models_sosfilt.py FILTER SAMPLES
"""

import sys
import time

import numpy
from scipy.signal import lfilter, sosfilt

ROUNDS = 20


def main() -> None:
    sections = numpy.loadtxt(sys.argv[1], delimiter=",", ndmin=2)
    signal = numpy.random.default_rng(1).uniform(-1, 1, int(sys.argv[2]))
    times = []
    for _ in range(ROUNDS):
        start = time.thread_time_ns()
        if sections.shape[1] == 1:
            lfilter(sections[:, 0], 1, signal)
        else:
            sosfilt(sections, signal)
        times.append(time.thread_time_ns() - start)
    print(min(times) / len(signal))


if __name__ == "__main__":
    main()
