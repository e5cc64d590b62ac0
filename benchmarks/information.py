"""Mutual information on hard laws, conditional estimates, and the scores of features."""

from functools import partial

import numpy as np
from scipy.spatial import KDTree
from scipy.special import digamma

import saltus
from benchmarks.clouds import dependent_pairs
from benchmarks.common import geometric_mean, heading, race
from benchmarks.tasks import DEVELOPED_ON, HELD_OUT

#: How y, and for mutual information x too, depends on the given columns: its mean and its noise.
LINKS = {
    "linear": lambda z: (z.sum(axis=1), 1),
    "tight": lambda z: (10 * z.sum(axis=1), 1),
    "waves": lambda z: (2 * np.sin(2 * z[:, 0]) + z[:, -1] ** 2, 1),
    "a step": lambda z: (3 * (z[:, 0] > 0.5) + np.tanh(z[:, 2]), 1),
    "an oblique step": lambda z: (3 * (z[:, 0] + z[:, 1] > 0), 1),
    "a disc": lambda z: (3 * (z[:, 0] ** 2 + z[:, 1] ** 2 < 1.5), 1),
    "a corner": lambda z: (3 * ((z[:, 0] > 0) & (z[:, 1] > -0.3)), 1),
    "a square": lambda z: (4 * (np.abs(z[:, :2]).max(axis=1) < 1), 1),
    "a wavy edge": lambda z: (4 * (z[:, 1] > np.sin(3 * z[:, 0])), 1),
    "held out: a ratio": lambda z: (4 * (np.exp(z[:, 1]) / (1 + z[:, 2] ** 2) > 0.7), 1),
    "held out: a bump": lambda z: (4 * np.exp(-(z[:, 0] ** 2) - z[:, 1] ** 2), 1),
    "held out: a product": lambda z: (2 * z[:, 0] * z[:, 1], 1),
    "held out: growing noise": lambda z: (z[:, 0], np.exp(z[:, 1] / 2)),
}


def ksg(x, y, k=10):
    """Kraskov, Stögbauer and Grassberger's first estimator, on standardised columns."""
    rng = np.random.default_rng(0)
    sides = [np.reshape(one, (len(one), -1)) for one in (x, y)]
    sides = [one / one.std(axis=0) + rng.normal(0, 1e-10, one.shape) for one in sides]
    both = np.hstack(sides)
    radii = KDTree(both).query(both, k + 1, p=np.inf)[0][:, -1] * (1 - 1e-12)
    counts = (KDTree(one).query_ball_point(one, radii, np.inf, return_length=True) for one in sides)
    return digamma(k) + digamma(len(both)) - sum(digamma(one).mean() for one in counts)


def rmse(values, truth):
    return np.sqrt(np.mean((np.array(values, float) - truth) ** 2))


def is_honest(result, truth):
    low, high = result.interval
    return low <= truth and (truth <= high or result.lower_bound)


def hard_laws(title, tasks, rng, trials=10):
    heading(f"{title:26} truth  saltus     KSG   ratio  covered or marked  marked")
    ratios = []
    for name, (draw, truth) in tasks.items():
        pairs = [draw(3000, rng) for _ in range(trials)]
        results = [saltus.mutual_information(*pair) for pair in pairs]
        ours, theirs = rmse(results, truth), rmse([ksg(*pair) for pair in pairs], truth)
        ratios.append(ours / theirs)
        honest = np.mean([is_honest(one, truth) for one in results])
        marked = np.mean([one.lower_bound for one in results])
        print(
            f"{name:26} {truth:5.2f} {ours:7.3f} {theirs:7.3f} {ratios[-1]:7.2f} "
            f"{honest:18.0%} {marked:7.0%}",
            flush=True,
        )
    print(f"geometric mean of the ratios: {geometric_mean(ratios):.2f}")


def drift_given(link, shift, rng, rows=3000):
    """The given columns move by one sigma, and y by `shift` of its noise: shift² / 2 nats."""

    def table(of_given, of_y):
        z = rng.normal(of_given / np.sqrt(3), 1, (rows, 3))
        mean, noise = link(z)
        return dict(zip("abc", z.T, strict=True), y=mean + noise * rng.normal(of_y, 1, rows))

    return saltus.divergence(table(1, shift), table(0, 0), given=["a", "b", "c"])


def triple(link, coupling, rng, rows=2000):
    """x, y and z, with a conditional mutual information of log(1 + coupling²) / 2."""
    z, shared = rng.normal(size=(rows, 3)), rng.normal(size=rows)
    mean, noise = link(z)
    return mean + noise * shared, mean + noise * (coupling * shared + rng.normal(size=rows)), z


def conditional(rng):
    from ennemi import estimate_mi

    heading(f"{'Divergence, given':26} false alarms   RMSE and coverage at 0.045 and 0.32")
    for name, link in LINKS.items():
        alarms = np.mean([drift_given(link, 0, rng).p_value < 0.05 for _ in range(100)])
        print(f"{name:26} {alarms:12.0%}", end="")
        for shift in (0.3, 0.8):
            results, truth = [drift_given(link, shift, rng) for _ in range(20)], shift**2 / 2
            honest = np.mean([is_honest(one, truth) for one in results])
            print(f"{rmse(results, truth):9.3f} {honest:5.0%}", end="", flush=True)
        print()

    heading(f"{'Information, given':26} false alarms   RMSE, and ennemi's, at 0, 0.043 and 0.35")
    for name, link in LINKS.items():
        nulls = (triple(link, 0, rng) for _ in range(50))
        alarms = np.mean(
            [saltus.mutual_information(x, y, given=z).p_value < 0.05 for x, y, z in nulls]
        )
        print(f"{name:26} {alarms:12.0%}", end="")
        for coupling in (0, 0.3, 1):
            data, truth = (
                [triple(link, coupling, rng) for _ in range(10)],
                np.log1p(coupling**2) / 2,
            )
            ours = rmse([saltus.mutual_information(x, y, given=z) for x, y, z in data], truth)
            theirs = rmse([estimate_mi(y, x, cond=z).item() for x, y, z in data], truth)
            print(f"{ours:9.3f} {theirs:6.3f}", end="", flush=True)
        print()


def scores(rng):
    from sklearn.feature_selection import mutual_info_classif, mutual_info_regression

    heading("Scores of features: RMSE over scikit-learn's")
    pairs = dependent_pairs() | {n: one for n, one in HELD_OUT.items() if "+" not in n}
    for rows in (500, 5000):
        ratios = []
        for draw, truth in pairs.values():
            data = [draw(rows, rng) for _ in range(20)]
            ours = [saltus.information_scores(x[:, None], y)[0] for x, y in data]
            peer = mutual_info_classif if data[0][1].dtype.kind == "i" else mutual_info_regression
            theirs = [
                peer(x[:, None], y, discrete_features=x.dtype.kind == "i")[0] for x, y in data
            ]
            ratios.append(max(rmse(ours, truth), 1e-3) / max(rmse(theirs, truth), 1e-3))
        print(
            f"n = {rows:,}: {geometric_mean(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        )

    for rows in (500, 5000):
        table = rng.normal(size=(rows, 20))
        amount = table[:, :5].sum(axis=1) + rng.normal(size=rows)
        for target, peer in ((amount, mutual_info_regression), (amount > 0, mutual_info_classif)):
            ours = partial(saltus.information_scores, table, target)
            race(f"20 features, n = {rows:,}", ours, peer.__name__, partial(peer, table, target))


def main():
    rng = np.random.default_rng(5)
    scores(rng)
    hard_laws("Developed on", DEVELOPED_ON, rng)
    hard_laws("Held out", HELD_OUT, rng)
    conditional(rng)
