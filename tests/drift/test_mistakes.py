"""Ordinary calls that could give a wrong answer without a word."""

import numpy as np
import pandas as pd
import pytest

import saltus
from saltus import DriftError, InputError


def test_counts_and_shares_are_not_taken_for_values():
    counted = pd.Series(["a"] * 90 + ["b"] * 10).value_counts()
    with pytest.raises(InputError, match="sample looks like value_counts"):
        saltus.divergence(counted, counted)
    with pytest.raises(InputError, match="look like probabilities"):
        saltus.divergence([0.1, 0.2, 0.7], np.array([0.3, 0.3, 0.4]))
    assert saltus.divergence(counted.index, counted.index, counts=(counted, counted)).p_value == 1
    assert saltus.divergence(*[pd.Series([3, 2, 1], name="count")] * 2).p_value == 1


@pytest.mark.parametrize("is_saved", [False, True])
def test_a_change_in_the_mix_of_segments_is_graded(is_saved, rng):
    def book(shares):
        return {"channel": rng.choice(["a", "b", "c"], 3000, p=shares), "x": rng.normal(size=3000)}

    usual, table = [0.45, 0.1, 0.45], book([0.45, 0.1, 0.45])
    reference = saltus.Reference.fit(table, by="channel", joint=True) if is_saved else table
    moved = saltus.compare(book([0.05, 0.9, 0.05]), reference, by="channel", explain=True)
    assert (moved.changed, moved["channel"].verdict) == (["channel"], "major")
    assert all(list(group) == ["x"] for group in moved.groups.values())
    assert list(saltus.compare(book(usual), reference, by="channel")) == ["x"]
    within = saltus.compare(book([0.05, 0.9, 0.05]), reference, by="channel", exclude="channel")
    assert list(within) == ["x"]


def test_a_credit_score_is_of_those_who_repay(rng):
    def book(slope):
        score = rng.normal(680, 50, 10_000).round()
        is_bad = rng.random(10_000) < 1 / (1 + np.exp(3 + slope * (score - 680) / 50))
        return {"score": score, "bad": is_bad.astype(int)}

    report = saltus.compare(book(0.3), book(1.4), target="bad", prediction="score")
    assert report.impact["auc"].observed < 0.65 < 0.75 < report.impact["auc"].reference
    with pytest.raises(DriftError, match="AUC fell"):
        report.check(rules={"impact": {"auc": 0.03}})
