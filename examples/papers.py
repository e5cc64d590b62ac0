"""Draw both papers' theorems at work: python examples/papers.py FIGURE.png [TRIALS]"""

import sys
from functools import partial

import numpy as np
from matplotlib.figure import Figure
from scipy import signal, stats

import saltus

SIZES = np.array([300, 1000, 3000, 10_000, 30_000, 100_000])
rng = np.random.default_rng(0)


def shifted(m, rho=0.0):
    """N(0.5, 1) as an AR(1) sequence, against independent N(0, 1)."""
    noise = rng.normal(size=m + 200) * np.sqrt(1 - rho**2)
    return 0.5 + signal.lfilter([1], [1, -rho], noise)[200:], rng.normal(size=m)


def correlated(m):
    return rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], m), rng.normal(size=(m, 2))


def with_atoms(n):
    return np.where(rng.random(n) < 0.3, rng.choice([-1.0, 2.0], n), rng.normal(size=n))


def converge(ax, title, truth, curves, trials):
    for label, (draw, scheme) in curves.items():
        estimate = partial(
            saltus.divergence, scheme=scheme, estimator="plugin" if scheme else "corrected"
        )
        values = [[estimate(*draw(m)).value for _ in range(trials)] for m in SIZES]
        (line,) = ax.semilogx(SIZES, np.mean(values, axis=1), "o-", markersize=3, label=label)
        ax.fill_between(
            SIZES, *np.quantile(values, [0.1, 0.9], axis=1), color=line.get_color(), alpha=0.1
        )
    ax.axhline(truth, color="black", linestyle=":", label="truth")
    ax.set(title=title, xlabel="n = m", ylabel="KL")


def beside_atoms(ax):
    x, kde = np.linspace(-3, 3.5, 600), saltus.SequentialKDE(bandwidth=saltus.Power(0.8, 0.3))
    for n in (100, 10_000, 1_000_000):
        ax.plot(x, kde.update(with_atoms(n - kde.count)).pdf(x), linewidth=1, label=f"n = {n:,}")
    ax.plot(x, 0.7 * stats.norm.pdf(x), "k:", label="continuous part")
    ax.set(title="Isogai, Theorem 1: atoms at -1 and 2", xlabel="x", ylabel="f_n(x)", ylim=(0, 0.6))


def variance_rate(ax, trials):
    bandwidth = saltus.Power(0.5, 0.2)
    for power in (1, 0.7):
        step = saltus.Power(1, power)
        runs = [
            saltus.SequentialKDE(step=step, bandwidth=bandwidth, points=[0.5])
            for _ in range(5 * trials)
        ]
        heights = [[kde.update(with_atoms(n - kde.count)).pdf(0.5) for n in SIZES] for kde in runs]
        variance, rate = np.var(heights, axis=0), step(SIZES) / bandwidth(SIZES)
        (dots,) = ax.loglog(SIZES, variance, "o", label=f"a_n = n^-{power}")
        ax.loglog(SIZES, rate * np.mean(variance / rate), color=dots.get_color(), linewidth=1)
    ax.set(
        title="Isogai, Theorem 2: lines are C a_n / h_n", xlabel="n", ylabel="variance of f_n(0.5)"
    )


def main(path, trials=20):
    figure, trials = Figure((13, 7), layout="constrained"), int(trials)
    axes = figure.subplot_mosaic("aabbcc;dddeee")
    spacings = {f"l_m = m^{p}": (shifted, saltus.Spacing(exponent=p)) for p in (0.5, 0.7, 0.85)}
    converge(
        axes["a"], "Theorem 3: l_m-spacing", 0.125, spacings | {"default": (shifted, None)}, trials
    )
    memories = {f"rho = {r}": (partial(shifted, rho=r), saltus.Spacing()) for r in (0, 0.9, 0.97)}
    converge(axes["b"], "Theorem 2: an AR(1) sample", 0.125, memories, trials)
    boxes = {f"l_m = m^{p}": (correlated, saltus.Blocks(exponent=p)) for p in (0.5, 0.7)}
    converge(axes["c"], "Theorem 1: blocks in two dimensions", -np.log(0.51) / 2, boxes, trials)
    beside_atoms(axes["d"])
    variance_rate(axes["e"], trials)
    for ax in axes.values():
        ax.legend(frameon=False)
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(*sys.argv[1:])
