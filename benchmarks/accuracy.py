"""The error of `divergence` in one dimension, beside the peers and the efficiency bound."""

from functools import partial

import numpy as np

import saltus
from benchmarks.common import error_table, geometric_mean
from benchmarks.joint import PEERS as JOINT_PEERS
from benchmarks.joint import boosting
from benchmarks.laws import OTHERS, SUITE


def kde(x, y):
    import divergence

    return divergence.kl_divergence(x, y)


PEERS = JOINT_PEERS | {"boosting": lambda x, y: boosting(x[:, None], y[:, None]), "KDE": kde}


def main():
    rng = np.random.default_rng(0)
    for n, trials in ((1000, 30), (30_000, 10)):
        for title, pairs in (("the suite", SUITE), ("other laws", OTHERS)):
            cases = {name: (partial(p.draw, n, n, rng), p.truth()) for name, p in pairs.items()}
            ours, *_ = error_table(
                f"RMSE, {title}, n = {n:,}", cases, saltus.divergence, PEERS, trials
            )
            bound = geometric_mean(pair.bound(n, n) for pair in pairs.values())
            print(f"saltus over the bound: {ours / bound:.2f}")
