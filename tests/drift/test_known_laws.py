import json
import math

import numpy as np
import pytest
from scipy import stats

from saltus import InputError, divergence

CASES = {
    "shifted": (stats.norm(0.3).rvs, stats.norm(), 0.045),
    "exponential": (stats.expon().rvs, stats.expon(scale=2), math.log(2) - 0.5),
    "Poisson": (stats.poisson(4).rvs, stats.poisson(3), 4 * math.log(4 / 3) - 1),
    "shares": (stats.bernoulli(0.3).rvs, {0: 80, 1: 20}, stats.entropy([7, 3], [8, 2])),
}


@pytest.mark.parametrize("name", CASES)
def test_the_interval_covers_the_truth(name, rng):
    draw, law, truth = CASES[name]
    results = [divergence(draw(size=1000, random_state=rng), law) for _ in range(100)]
    assert np.mean([one.interval[0] <= truth <= one.interval[1] for one in results]) >= 0.9
    assert np.mean([one.value for one in results]) == pytest.approx(truth, rel=0.07)
    assert not any(one.lower_bound for one in results)


@pytest.mark.parametrize("step", [1e-12, 1, 2.54, 15])
def test_a_sample_of_the_law_is_no_change_even_if_rounded(step, rng):
    samples = (rng.normal(100, 15, (150, 1000)) / step).round() * step
    assert np.mean([divergence(x, stats.norm(100, 15)).p_value < 0.05 for x in samples]) <= 0.07


def test_a_far_narrower_sample_and_a_circular_law(rng):
    assert divergence(rng.normal(0, 0.01, 3000), stats.norm()).value == pytest.approx(4.1, abs=0.1)
    assert divergence(rng.vonmises(0, 2, 500), stats.vonmises(2)).value < 0.02


def test_published_shares_of_labels():
    result = divergence(["a", "b"], {"a": 0.2, "b": 0.8}, counts=[400, 600])
    assert result.value == pytest.approx(stats.entropy([4, 6], [2, 8]), rel=0.02)
    assert (result.regions[0].category, result.reference_size) == ("a", math.inf)
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["reference_size"] is None


def test_what_the_law_rules_out_makes_a_lower_bound(rng):
    result = divergence(rng.normal(1, 1, 1000), stats.expon())
    assert (result.lower_bound, result.regions[0].high) == (True, 0)
    assert divergence(list("abc") * 50, {"a": 0.5, "b": 0.5}).lower_bound


@pytest.mark.parametrize(
    ("sample", "law", "message"),
    [
        (["a"], {"a": 200, "b": 800}, "add up to 1000"),
        ([1.0], stats.norm(0, -1), "valid parameters"),
        ([1.0], stats.gamma, "valid parameters"),
        (["a"], stats.norm(), "numbers"),
        (np.ones((9, 2)), stats.norm(), "one column"),
    ],
)
def test_errors(sample, law, message):
    with pytest.raises(InputError, match=message):
        divergence(sample, law)


def test_the_plug_in_estimate_takes_only_a_law_of_few_values(rng):
    found = divergence([0] * 70 + [1] * 30, {0: 0.8, 1: 0.2}, estimator="plugin")
    assert found.value == pytest.approx(stats.entropy([7, 3], [8, 2]))
    with pytest.raises(InputError, match="needs a partition"):
        divergence(rng.normal(size=600), stats.norm(), estimator="plugin")


def test_scipys_newer_laws_give_what_its_classic_ones_do(rng):
    for values, newer, classic in (
        (rng.normal(1.2, 2, 2000), 2 * stats.Normal() + 1, stats.norm(1, 2)),
        (rng.exponential(size=2000), stats.truncate(stats.Normal(), lb=0), stats.halfnorm()),
        (rng.binomial(10, 0.35, 2000), stats.Binomial(n=10, p=0.3), stats.binom(10, 0.3)),
    ):
        expected = divergence(values, classic).value
        assert divergence(values, newer).value == pytest.approx(expected, rel=0.01)
