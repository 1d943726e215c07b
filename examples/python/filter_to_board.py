"""Takes a SciPy filter to a proved bound, C and an emulated micro:bit."""

import numpy
from scipy import signal

import satlin

sections = signal.butter(4, 1000, fs=16000, output="sos")
lowpass = satlin.compile(sections, error=1e-4, input_range=(-1, 1), name="lowpass")
print(lowpass)

sweep = signal.chirp(numpy.arange(400) / 16000, 100, 0.025, 4000)
filtered = lowpass(sweep)
assert abs(filtered - signal.sosfilt(sections, sweep)).max() <= lowpass.error_bound
assert (lowpass(sweep, on="microbit") == filtered).all()
print("The emulated micro:bit gives the same bits.")
print("Wrote", *lowpass.emit("c", "lowpass").files)
