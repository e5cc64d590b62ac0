"""`DensityRatio`, and the conditional estimates that stand on it."""

import pickle

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.information import LINKS, drift_given, triple
from saltus import DensityRatio, InputError, divergence, mutual_information

SHARES = {"sample": [0.6, 0.3, 0.1], "reference": [0.3, 0.3, 0.4]}


def table(side, rows, rng):
    kind = rng.choice(["a", "b", None], rows, p=SHARES[side]).tolist()
    x = rng.normal(0.5 * (side == "sample"), 1, rows)
    return pl.DataFrame({"x": x, "kind": kind, "noise": rng.exponential(size=rows)})


def true_log_ratio(rows):
    of_kind = {"a": np.log(2), "b": 0, None: np.log(1 / 4)}
    return rows["x"].to_numpy() / 2 - 0.125 + np.array([of_kind[kind] for kind in rows["kind"]])


@pytest.mark.parametrize(
    ("learner", "error"),
    [
        (None, 0.12),
        (LogisticRegression(), 0.12),
        (HistGradientBoostingClassifier(max_iter=20, max_depth=3), 0.25),
        (KNeighborsClassifier(100), 0.25),
    ],
)
def test_the_log_ratio_of_mixed_columns_and_unequal_sides(learner, error, rng):
    ratio = DensityRatio.fit(table("sample", 3000, rng), table("reference", 9000, rng), learner)
    rows = table("reference", 3000, rng)
    found = ratio.log_ratio(rows.select("noise", "kind", "x", other=pl.lit(1)))
    assert np.sqrt(np.mean((found - true_log_ratio(rows)) ** 2)) < error
    assert np.exp(found).mean() == pytest.approx(1, abs=0.06)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ratio)).log_ratio(rows), found)


def test_no_change_gives_flat_weights_and_weights_make_a_change(rng):
    x, y = rng.normal(size=(2, 4000, 3))
    assert DensityRatio.fit(x, y).log_ratio(x).std() < 0.05
    tilted = DensityRatio.fit(x, y, weights=(np.exp(x[:, 0] / 2), None)).log_ratio(y)
    assert np.polyfit(y[:, 0], tilted, 1)[0] == pytest.approx(0.5, abs=0.1)


def test_rows_that_are_new_absent_or_wrong(rng):
    ratio = DensityRatio.fit(table("sample", 500, rng), table("reference", 500, rng))
    new = {"x": [1e9, None], "kind": ["z", "a"], "noise": [-np.inf, 1.0]}
    assert np.isfinite(ratio.log_ratio(new)).all()
    assert ratio.log_ratio(table("sample", 1, rng).clear()).shape == (0,)
    with pytest.raises(InputError, match="lacks the column 'noise'"):
        ratio.log_ratio({"x": [1.0], "kind": ["a"]})
    with pytest.raises(InputError, match="must be a classifier"):
        DensityRatio.fit([1.0] * 30, [2.0] * 30, learner=LogisticRegression)


def test_a_learner_may_be_annotated_with_names_that_are_not_imported(rng):
    class Annotated(LogisticRegression):
        def fit(self, features: Frame, labels, sample_weight=None):  # noqa: F821
            return super().fit(features, labels, sample_weight)

    ratio = DensityRatio.fit(rng.normal(1, 1, 500), rng.normal(size=500), learner=Annotated())
    low, high = ratio.log_ratio([-1.0, 2.0])
    assert low < 0 < high


@pytest.mark.parametrize("link", ["tight", "waves"])
def test_a_target_given_its_features(link, rng):
    assert (
        np.mean([drift_given(LINKS[link], 0, rng, 1000).p_value < 0.05 for _ in range(30)]) <= 0.07
    )
    result = drift_given(LINKS[link], 0.8, rng)
    assert result.interval[0] < 0.32 < result.interval[1] < 0.5
    assert next(iter(result.columns)) == "y"


def test_a_label_given_a_label(rng):
    def loans(risky, rate_if_safe):
        is_risky = rng.random(6000) < risky
        return {"risky": is_risky, "late": rng.random(6000) < np.where(is_risky, 0.4, rate_if_safe)}

    assert divergence(loans(0.6, 0.1), loans(0.2, 0.1), given="risky").value < 0.002
    changed = divergence(loans(0.6, 0.3), loans(0.2, 0.1), given="risky")
    truth = 0.4 * (0.3 * np.log(3) + 0.7 * np.log(7 / 9))
    assert changed.value == pytest.approx(truth, abs=0.015)
    with pytest.raises(InputError, match="leaves none"):
        divergence(loans(0.6, 0.1), loans(0.2, 0.1), given=["risky", "late"])


@pytest.mark.parametrize("link", ["tight", "a step", "an oblique step"])
def test_conditional_mutual_information(link, rng):
    nulls = [triple(LINKS[link], 0, rng, 800) for _ in range(15)]
    assert sum(mutual_information(x, y, given=z).p_value < 0.05 for x, y, z in nulls) <= 1
    x, y, z = triple(LINKS[link], 1, rng)
    assert mutual_information(x, y, given=z).value == pytest.approx(np.log(2) / 2, abs=0.05)


def test_a_trend_is_found_in_any_unit(rng):
    x, y, z = triple(LINKS["tight"], 1, rng)
    plain = mutual_information(x, y, given=z).value
    assert mutual_information(1e9 * x, 1e9 * y, given=z).value == pytest.approx(plain, abs=0.01)


def test_the_seed_reaches_the_folds_and_shuffles_are_no_rows(rng):
    x, y = rng.normal(size=(2, 1000, 2))
    assert len({divergence(x + 0.5, y, rng=seed).value for seed in range(3)}) == 3
    assert mutual_information(x, x + y).reference_size == 1000
