"""Cases that each need one chosen rule, which `benchmarks/rules.py` takes out to show it."""

import numpy as np
import polars as pl
from scipy import stats

import saltus
from benchmarks.calibration import ar1
from benchmarks.streams import SHAPES, cyclic


def test_whole_predictions_of_a_few_grades_have_an_accuracy(rng):
    stars = rng.integers(1, 6, 2000)
    table = {"stars": stars, "guess": np.where(rng.random(2000) < 0.6, stars, 3)}
    report = saltus.compare(table, table, target="stars", prediction="guess")
    assert {"accuracy", "mae"} <= report.impact.keys()


def test_an_id_with_a_handful_of_values_is_a_category(rng):
    def table():
        return {"region_id": rng.integers(6, size=2000), "x": rng.normal(size=2000)}

    assert saltus.Reference.fit(table()).key is None


def test_a_dozen_distinct_labels_are_no_identifiers():
    table = {"label": list("abcdefghijkl"), "x": np.arange(12) % 3}
    assert isinstance(saltus.compare(table, table)["label"], saltus.Compared)


def test_labels_that_are_nearly_all_distinct_are_identifiers(rng):
    def table(first):
        codes = first + np.minimum(np.arange(1000), 980)
        return {"code": [f"c{code}" for code in codes], "x": rng.normal(size=1000)}

    assert not saltus.compare(table(5000), table(0)).changed


def test_sorted_amounts_in_the_billions_are_no_times(rng):
    table = {"budget": np.sort(rng.uniform(1e9, 2e9, 500)), "x": rng.normal(size=500)}
    assert isinstance(saltus.compare(table, table)["budget"], saltus.Compared)


def test_a_short_frequency_table_is_known_by_its_whole_weights():
    values, counts = [0.7, 1.9, 3.14, 10, 25.5], [400, 130, 60, 25, 9]
    assert saltus.Density(values, counts).atoms == saltus.Density(values, counts=counts).atoms


def test_an_atom_that_has_faded_is_none(rng):
    density = saltus.Density(np.full(200, 0.5), half_life=200)
    density.update(rng.normal(size=1800))
    assert not density.atoms


def test_converted_units_leave_no_comb(rng):
    miles = (rng.normal(100, 10, 20_000).round() / 1.609).round()
    x = np.arange(50, 75)
    truth = stats.norm(100 / 1.609, 10 / 1.609).pdf(x)
    np.testing.assert_allclose(saltus.Density(miles).pdf(x), truth, rtol=0.15)


def test_a_long_stream_keeps_its_gaps(rng):
    x = rng.random(300_000) + 1000 * (rng.random(300_000) < 0.5)
    density = saltus.Density(x)
    assert density.cdf(999) - density.cdf(2) < 1e-4


def test_a_long_frequency_table_keeps_its_atom(rng):
    values, weights = np.append(rng.normal(size=50_000), 0.25), np.append(np.ones(50_000), 500)
    assert list(saltus.Density(values, weights).atoms) == [0.25]


def test_a_sharp_peak_among_whole_numbers_is_no_zigzag(rng):
    x = np.arange(-20, 21)
    density = saltus.Density(rng.laplace(0, 8, 10**6).round())
    np.testing.assert_allclose(density.pdf(x[x != 0]), stats.laplace.pdf(x[x != 0], 0, 8), 0.03)


def test_an_atom_that_grows_shows_in_a_joint_result(rng):
    def table(share):
        x, y = rng.normal(size=(2, 3000))
        return {"x": np.where(rng.random(3000) < share, 0.3, x), "y": y}

    assert all(saltus.divergence(table(0.04), table(0.005)).p_value < 0.05 for _ in range(12))


def test_copied_rows_of_unrounded_numbers_show_no_information(rng):
    def result():
        x, y = rng.integers(10**5, size=(2, 300)).repeat(6, axis=1)[:, rng.permutation(1800)]
        return saltus.mutual_information(x, y)

    assert sum(result().p_value < 0.05 for _ in range(5)) <= 1


def test_much_information_on_few_rows_is_a_lower_bound(rng):
    def is_honest():
        x, noise = rng.normal(size=(2, 60, 3))
        result = saltus.mutual_information(x, x + noise / 2)
        return result.lower_bound or result.interval[1] >= 1.5 * np.log(5)

    assert sum(is_honest() for _ in range(10)) >= 9


def test_a_slow_return_is_seen_however_long_the_change_was(rng):
    monitor = saltus.Monitor(rng.normal(size=5000), run_length=10**5)
    monitor.update(rng.normal(0.3, size=10_000))
    monitor.update(rng.normal(np.linspace(0.3, 0, 30_000)))
    monitor.update(rng.normal(size=2000))
    assert not monitor.changed


def test_a_series_that_jumps_in_scale_seldom_alarms_twice(rng):
    def alarms():
        return len(saltus.Monitor(ar1(3000, 0.9, rng)).update(10 * ar1(200, 0.9, rng)))

    assert np.mean([alarms() for _ in range(10)]) < 2


def test_a_small_further_rise_on_a_cycle_is_not_put_down_to_the_first(rng):
    def orders(first, rows, scale):
        table = cyclic(SHAPES["two rush hours"], 96, first, rows, rng)
        return table.with_columns(scale * (pl.col("x") + 5).round())

    def is_found():
        monitor = saltus.Monitor(orders(0, 2688, 1))
        monitor.update(orders(2688, 1000, 1.3))
        return bool(monitor.update(orders(3688, 1000, 1.5)))

    assert sum(is_found() for _ in range(10)) >= 5


def test_mixtures_of_wildly_different_scales_have_a_density_at_their_values(rng):
    def cloud():
        draw = rng.choice([rng.normal, rng.standard_cauchy, rng.lognormal, rng.random])
        values = draw(size=int(10 ** rng.uniform(1.3, 3.7))) ** rng.choice([1, 3, 9])
        return values * 10 ** rng.uniform(-6, 6) + rng.choice([0, 10 ** rng.uniform(-3, 6)])

    for _ in range(200):
        x = np.concatenate([cloud() for _ in range(rng.integers(1, 5))])
        density = saltus.Density(x)
        assert np.median(density.logpdf(x[~np.isin(x, list(density.atoms))])) > -60


def test_a_wild_value_does_not_hide_what_a_column_follows(rng):
    def table(mean):
        x = rng.normal(mean, size=5000)
        return pl.DataFrame({"x": x, "y": x + rng.normal(size=5000)})

    sample = table(1)
    sample[0, "y"] = 1e9
    assert list(saltus.compare(sample, table(0), explain=True).leading) == ["x"]


def test_a_moderate_shift_leaves_no_rows_outside_the_reference(rng):
    x = rng.normal([[0.5], [0]], 1, (2, 5000))
    reference = {"x": x[1], "y": x[1] + rng.normal(size=5000)}
    assert saltus.compare({"x": x[0]}, reference, target="y").impact["mean"].outside == 0


def test_a_thin_pair_given_another_column_is_a_lower_bound(rng):
    x, noise, z = rng.random((3, 4000))
    assert saltus.mutual_information(x, (16 * x + noise / 10) % 1, given=z).lower_bound


def test_a_rule_on_two_given_columns_is_no_information(rng):
    def information():
        z = rng.normal(size=(2000, 2))
        x, y = 4 * (np.abs(z).max(axis=1) < 1) + rng.normal(size=(2, 2000))
        return saltus.mutual_information(x, y, given=z).value

    assert np.mean([information() for _ in range(3)]) < 0.01


def test_a_change_that_pooled_labels_hide_is_a_lower_bound(rng):
    def table(agreement, labels):
        codes = rng.integers(labels, size=5000)
        agrees = rng.random(5000) < agreement
        return {"code": codes.astype(str), "flag": (codes % 2 == 1) == agrees}

    assert saltus.divergence(table(0.9, 3000), table(0.5, 3000)).lower_bound
    assert not saltus.divergence(table(0.5, 20), table(0.5, 20)).lower_bound
