"""The joint estimator and mutual information beside the peers."""

import time
from functools import partial

import numpy as np

import saltus
from benchmarks.clouds import OTHERS, SUITE, dependent_pairs
from benchmarks.common import error_table, heading, race


def boosting(x, y):
    """The mean held-out log odds over the sample, from two folds."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    rows, labels = np.concatenate([x, y]), np.arange(len(x) + len(y)) < len(x)
    odds = []
    for fold in (0, 1):
        held = np.arange(len(rows)) % 2 == fold
        model = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
        odds.extend(model.fit(rows[~held], labels[~held]).decision_function(rows[held & labels]))
    return np.mean(odds) - np.log(len(x) / len(y))


def neighbours(x, y, k):
    import divergence

    return divergence.knn_kl_divergence(x, y, k=k)


def scikit_learn(x, y):
    from sklearn.feature_selection import mutual_info_regression

    return mutual_info_regression(x[:, None], y, random_state=0)[0]


PEERS = {
    "kNN 5": partial(neighbours, k=5),
    "kNN 20": partial(neighbours, k=20),
    "boosting": boosting,
}


def speed(rng):
    heading("Several dimensions")
    for name in ("2-d wave", "5-d correlations", "8-d two modes", "20-d one pair"):
        x, y = (SUITE | OTHERS)[name].draw(5000, rng)
        race(name, partial(saltus.divergence, x, y), "boosting", partial(boosting, x, y))
    draw, _ = dependent_pairs()["sine"]
    for name, ours, peer, data in (
        ("5-d", saltus.divergence, PEERS["kNN 5"], SUITE["5-d means"].draw(10**6, rng)),
        ("information", saltus.mutual_information, scikit_learn, draw(10**6, rng)),
    ):
        times = [time.perf_counter()]
        for estimator in (ours, peer):  # too slow to repeat
            estimator(*data)
            times.append(time.perf_counter())
        own, other = np.diff(times)
        print(f"{name} at 1e6 rows: {own:.2f} s, the peer {other:.1f} s, {other / own:.0f}x")


def main():
    rng = np.random.default_rng(0)
    for title, suite in (("Gaussian", SUITE), ("not Gaussian", OTHERS)):
        cases = {name: (partial(c.draw, 5000, rng), c.truth) for name, c in suite.items()}
        error_table(f"RMSE, {title}, n = 5,000", cases, saltus.divergence, PEERS, trials=10)
    for n in (1000, 5000):
        cases = {name: (partial(draw, n, rng), t) for name, (draw, t) in dependent_pairs().items()}
        peers = {"sklearn": scikit_learn}
        error_table(f"RMSE, information, n = {n:,}", cases, saltus.mutual_information, peers, 20)
    speed(rng)
