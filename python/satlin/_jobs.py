"""Long calls, which run on a thread of their own so that the caller's can take Ctrl-C."""

from __future__ import annotations

import itertools
import logging
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from . import _core

Value = TypeVar("Value")
# What is being counted, how many are done, and of how many or 0.
Progress = Callable[[str, int, int], None]

POLL_SECONDS = 0.25
QUIET_POLLS = 8

log = logging.getLogger("satlin")


def run_job(work: Callable[[_core.Job], Value], progress: Progress | bool) -> Value:
    """Notes go to the log. With True, progress is one line on standard error, after a while."""
    job = _core.Job()
    shown = ""
    with ThreadPoolExecutor(1) as thread:
        try:
            future = thread.submit(work, job)
            for polls in itertools.count():
                is_done = bool(wait([future], POLL_SECONDS).done)
                notes, (what, done, total) = job.poll()
                line = ""
                if progress is True and polls >= QUIET_POLLS and not (is_done or notes):
                    line = what + (f": {done}" if done else "") + (f" of {total}" if total else "")
                if line != shown:
                    print(f"\r{' ' * len(shown)}\r{line}", end="", file=sys.stderr, flush=True)
                    shown = line
                for note in notes:
                    log.warning("%s", note)
                if is_done:
                    break
                if callable(progress):
                    progress(what, done, total)
        except BaseException:
            job.cancel()
            raise
    return future.result()
