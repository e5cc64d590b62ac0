"""The accuracy and speed of the density estimators beside the peers."""

from functools import partial

import numpy as np

import saltus
from benchmarks.common import geometric_mean, heading, race, seconds
from benchmarks.shapes import OTHERS, SUITE, l1_error

_BAND_SIZES = (100, 1000, 30_000)


def on_grid(grid, heights):
    return partial(np.interp, xp=grid, fp=heights, left=0, right=0)


def arviz(x, **options):
    from arviz_stats.base import array_stats

    return on_grid(*array_stats.kde(x, **options)[:2])


def light(x):
    import lightkde

    return on_grid(*lightkde.kde_1d(x)[::-1])


def kde1d(x):
    from pyvinecopulib.core import Kde1d

    fitted = Kde1d()
    fitted.fit(x)
    return fitted.pdf


ESTIMATORS = {
    "saltus": lambda x: saltus.Density(x).pdf,
    "lightkde": light,
    "arviz": arviz,
    "adaptive": partial(arviz, adaptive=True),
    "Kde1d": kde1d,
}


def mean_error(estimator, truth, n, trials):
    rng = np.random.default_rng(n)
    return np.mean([l1_error(truth, estimator(truth.draw(n, rng))) for _ in range(trials)])


def accuracy():
    for title, shapes in (("the suite", SUITE), ("other shapes", OTHERS)):
        for n, trials in ((1000, 8), (100_000, 3)):
            heading(f"{f'L1, {title}, n = {n:,}':32}" + "".join(f"{e:>10}" for e in ESTIMATORS))
            rows = []
            for name, truth in shapes.items():
                rows.append([mean_error(e, truth, n, trials) for e in ESTIMATORS.values()])
                print(f"{name:32}" + "".join(f"{error:10.4f}" for error in rows[-1]))
            means = [geometric_mean(column) for column in np.transpose(rows)]
            print(f"{'geometric mean':32}" + "".join(f"{mean:10.4f}" for mean in means))
            print(f"saltus over the best peer: {means[0] / min(means[1:]):.2f}")


def band_coverage(truth, n, trials):
    """How often the band holds the true density, at each of eleven quantiles."""
    rng = np.random.default_rng(n)
    points = np.quantile(truth.draw(10**5, rng), [0.01, *np.linspace(0.06, 0.94, 9), 0.99])
    heights = (truth.cdf(points + 1e-7) - truth.cdf(points - 1e-7)) / 2e-7
    bands = (saltus.Density(truth.draw(n, rng)).interval(points) for _ in range(trials))
    return np.mean([(lower <= heights) & (heights <= upper) for lower, upper in bands], axis=0)


def coverage():
    heading(f"{'Coverage of the 95% band':32}" + "".join(f"{n:>10,}" for n in _BAND_SIZES))
    for name, truth in (SUITE | OTHERS).items():
        shares = (band_coverage(truth, n, 100).mean() for n in _BAND_SIZES)
        print(f"{name:32}" + "".join(f"{share:10.1%}" for share in shares), flush=True)


def one_by_one(make, values):
    summary = make()
    for value in values:
        summary.update(value)


def plain_recursion(values, points):
    f = np.zeros(len(points))
    for n, value in enumerate(values, 1):
        h = n**-0.2
        f += (np.exp(-0.5 * ((points - value) / h) ** 2) / (h * 2.5066282746) - f) / n


def speed():
    from river.stats import Quantile

    heading("Density and SequentialKDE")
    x, points = np.random.default_rng(0).gamma(4, size=10**7), np.linspace(0, 15, 1024)
    ours = ESTIMATORS["saltus"]
    for n, peer in ((10**3, "adaptive"), (10**5, "adaptive"), (10**7, "arviz")):
        calls = [lambda e=e, n=n: e(x[:n])(points) for e in (ours, ESTIMATORS[peer])]
        race(f"fit and 1,024 points, n = {n:.0e}", calls[0], peer, calls[1])
    many, few = x[: 10**6], x[: 10**5]
    race("pdf at 1e6 points", partial(ours(few), many), "Kde1d", partial(kde1d(few), many))
    loops = [partial(one_by_one, m, many.tolist()) for m in (saltus.Density, Quantile)]
    race("1e6 single updates", loops[0], "river's P² median", loops[1])
    batch = seconds(lambda: saltus.SequentialKDE().update(x)) / len(x)
    plain = seconds(partial(plain_recursion, x[:10_000], points)) / 10_000
    print(f"SequentialKDE: {batch * 1e9:.1f} ns a value, {plain / batch:.0f}x the plain recursion")


def main():
    speed()
    accuracy()
    coverage()
