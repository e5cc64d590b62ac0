import numpy as np
import polars as pl
import pytest

import saltus
from benchmarks.calibration import ar1
from benchmarks.clouds import OTHERS, SUITE, dependent_pairs, normal
from benchmarks.common import geometric_mean
from saltus import divergence, mutual_information


def rmse(estimate, truth, trials):
    return max(np.sqrt(np.mean([(estimate().value - truth) ** 2 for _ in range(trials)])), 1e-3)


# The limits are the required share of the best peer's error: see docs/benchmarks.md.
def test_accuracy(rng):
    errors = [
        rmse(lambda c=c: divergence(*c.draw(5000, rng)), c.truth, 4)
        for c in (SUITE | OTHERS).values()
    ]
    assert geometric_mean(errors) < 0.5 * 0.052


def test_accuracy_of_mutual_information(rng):
    errors = [
        rmse(lambda d=draw: mutual_information(*d(1000, rng)), truth, 8)
        for draw, truth in dependent_pairs().values()
    ]
    assert geometric_mean(errors) < 0.75 * 0.034


@pytest.mark.parametrize(("rho", "n", "d"), [(0, 100, 3), (0, 1000, 8), (0.9, 3000, 3)])
def test_the_level_holds(rho, n, d, rng):
    def draw():
        return np.column_stack([ar1(n, rho, rng) for _ in range(d)])

    assert np.mean([divergence(draw(), draw()).p_value < 0.05 for _ in range(100)]) <= 0.06
    pairs = ((ar1(n, rho, rng), ar1(n, rho, rng)) for _ in range(100))
    assert np.mean([mutual_information(*pair).p_value < 0.05 for pair in pairs]) <= 0.06


def flipped(rng, n=2000, d=20):
    order = np.roll(np.arange(d), 7)
    return [normal(d, 0, c, correlated=2).rvs(n, random_state=rng)[:, order] for c in (-0.7, 0.7)]


def test_a_flipped_correlation_is_found_and_named(rng):
    x, y = flipped(rng)
    result = divergence(x, y)
    assert set(list(result.columns)[:2]) == {"x7", "x8"}
    for region in result.regions:
        rule = region.where.replace("above", ">").replace("up to", "<=")
        shares = [
            pl.DataFrame(side, [f"x{i}" for i in range(20)]).select(pl.sql_expr(rule).mean()).item()
            for side in (x, y)
        ]
        assert [region.sample_share, region.reference_share] == pytest.approx(shares)
    assert len(result.regions) >= 2
    report = saltus.compare(x, y, joint=True)
    assert (report.changed, report.verdict) == ([], "major")
    assert "changed together, though none changed alone" in repr(report)


def test_increasing_transforms_change_nothing(rng):
    x, y = SUITE["4-d both"].draw(2000, rng)
    assert divergence(np.exp(x) * 1e6, np.exp(y) * 1e6).value == divergence(x, y).value
    assert (
        mutual_information(1000 * x[:, 0], x[:, 1]).value
        == mutual_information(x[:, 0], x[:, 1]).value
    )


def test_sorted_rows_do_not_blind_it(rng):
    x, y = (side[np.argsort(side[:, 0])] for side in SUITE["5-d means"].draw(5000, rng))
    assert divergence(x, y).value == pytest.approx(0.225, abs=0.05)


def test_mixed_columns(rng):
    def table(shift):
        group = rng.choice(["a", "b"], 4000)
        x = rng.normal(size=4000) + shift * np.where(group == "a", 1, -1)
        spend = rng.lognormal(size=4000) * (rng.random(4000) < 0.4)
        gaps = np.where(rng.random(4000) < 0.2, np.nan, rng.normal(size=4000))
        return {"group": group, "x": x, "copy": x, "spend": spend, "gaps": gaps, "one": [1] * 4000}

    result = divergence(table(0.4), table(-0.4))
    assert result.value == pytest.approx(0.32, abs=0.05)
    assert set(list(result.columns)[:3]) == {"group", "x", "copy"}
    assert divergence(table(0.4), table(0.4)).p_value > 0.05


def test_mutual_information_of_other_kinds(rng):
    x, noise = rng.normal(size=(2, 5000, 2))
    letters = rng.choice(list("abcd"), 5000)
    assert mutual_information(x, x + noise).value == pytest.approx(np.log(2), abs=0.05)
    assert mutual_information(letters, letters).value == pytest.approx(np.log(4), abs=0.03)
    assert mutual_information(x[:, 0] > 0, x[:, 0]).value == pytest.approx(np.log(2), abs=0.03)
    assert mutual_information(x[:, 0], x[:, 0]).lower_bound
    assert not mutual_information(x[:, 0], x[:, 0] + noise[:, 0] / 3).lower_bound
    assert mutual_information(x[:, 0], np.ones(5000)).value == 0
    assert mutual_information([1] * 50, [2] * 50).value == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: divergence(x, x[:, :2]), "they have 3 and 2"),
        (
            lambda x: divergence({"a": x[:, 0], "b": x[:, 1]}, {"a": x[:, 0], "c": x[:, 1]}),
            "'c' is on one side",
        ),
        (lambda x: divergence(x[:5], x), "at least 20 rows"),
        (lambda x: mutual_information(np.tile(x, 70), x), "up to 200 columns"),
        (lambda x: mutual_information(x, x[:-1]), "equally long"),
        (lambda x: saltus.compare(x, saltus.Reference.fit(x), joint=True), "fit it with joint"),
    ],
)
def test_errors(call, message, rng):
    with pytest.raises(ValueError, match=message):
        call(rng.normal(size=(100, 3)))


def test_rows_in_order_of_class_and_a_fault_in_the_last_rows(rng):
    classes = np.repeat([0, 1, 2], 50)
    result = mutual_information(classes.astype(str), 5 * classes + rng.normal(size=150))
    assert result.value > 0.7
    assert result.p_value < 0.001
    x, y = rng.normal(size=(2, 2000, 2))
    x[-100:, 1] = -999
    assert divergence(x, y).p_value < 0.001


def test_many_categories_are_used_or_the_result_is_a_lower_bound(rng):
    k = rng.integers(1000, size=10_000)
    assert mutual_information((k % 100).astype(str), k % 2).value == pytest.approx(
        np.log(2), abs=0.05
    )
    assert mutual_information(k.astype(str), k % 2).value == pytest.approx(np.log(2), abs=0.01)
    assert mutual_information({"k": k.astype(str), "x": rng.random(10_000)}, k % 2).lower_bound
    assert mutual_information(k[:50] * 1.0, k[:50] * 1.0).lower_bound
