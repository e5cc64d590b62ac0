"""Timing and printing."""

import time

import numpy as np


def seconds(function, repeats=5):
    """The best wall time after a warm-up call; a slow function is run fewer times."""
    times = []
    while len(times) <= repeats and (len(times) < 2 or sum(times) < 5):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times[1:])


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(list(values)))))


def heading(text):
    print(f"\n{text}\n{'-' * len(text)}", flush=True)


def race(name, ours, peer_name, theirs):
    """Time two calls in one run and print the ratio."""
    own, other = seconds(ours), seconds(theirs)
    print(
        f"{name:34} {own * 1e3:9.2f} ms  {peer_name:24} {other * 1e3:9.2f} ms {other / own:6.1f}x",
        flush=True,
    )
