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


def error_table(title, cases, ours, peers, trials):
    """Each estimator's RMSE on the same draws. A case is a function that draws, and the truth."""
    heading(f"{title:36}" + "".join(f"{name:>10}" for name in ["saltus", *peers, "covered"]))
    rows, covered = [], []
    for name, (draw, truth) in cases.items():
        values = []
        for _ in range(trials):
            data = draw()
            result = ours(*data)
            values.append([result.value, *(peer(*data) for peer in peers.values())])
            covered.append(result.interval[0] - 1e-9 <= truth <= result.interval[1])
        # A peer that fails gets an error of 1. The floor keeps an exact 0 from ruling the mean.
        errors = np.nan_to_num(np.array(values) - truth, nan=1, posinf=1, neginf=1)
        rows.append(np.maximum(np.sqrt(np.mean(errors**2, axis=0)), 1 / len(data[0])))
        share = np.mean(covered[-trials:])
        print(f"{name:36}" + "".join(f"{e:10.4f}" for e in rows[-1]) + f"{share:10.0%}", flush=True)
    means = [geometric_mean(column) for column in np.transpose(rows)]
    print(
        f"{'geometric mean':36}"
        + "".join(f"{e:10.4f}" for e in means)
        + f"{np.mean(covered):10.0%}"
    )
    print(f"saltus over the best peer: {means[0] / min(means[1:]):.2f}")
    return means
