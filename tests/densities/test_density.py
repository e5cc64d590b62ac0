import pickle

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.common import geometric_mean
from benchmarks.density import ESTIMATORS, mean_error
from benchmarks.laws import law
from benchmarks.shapes import OTHERS, SUITE, l1_error
from saltus import Density
from saltus.densities.sketch import MAX_KNOTS, Sketch
from saltus.densities.smoothing import _NOISE, _smooth

NORMAL = law(stats.norm())
GRID = np.linspace(-4, 4, 801)


def distance(f, g):
    return np.abs(f(GRID) - g(GRID)).mean() * 8


def test_the_smoother_matches_dense_gaussian_conditioning(rng):
    n = 12
    aims, (weights, noise, growth) = rng.normal(size=n), rng.uniform(0.5, 1.5, (3, n))
    loadings, rows = np.zeros((3, 3 * n + 3)), []
    loadings[:, :3] = np.diag(np.sqrt([1e2, 1e1, 1e0]))
    for j in range(n):
        rows.append(loadings[0].copy())
        loadings = np.array([[1, 1, 0.5], [0, 1, 1], [0, 0, 1]]) @ loadings
        loadings[:, 3 * j + 3 : 3 * j + 6] = np.linalg.cholesky(noise[j] * _NOISE)
        loadings = np.diag(growth[j] ** np.arange(3)) @ loadings
    design = np.array(rows)
    inverse = np.linalg.inv(design @ design.T + np.diag(1 / weights))
    shocks = design.T @ inverse @ (aims - aims[0])
    fitted, bends, freedom = _smooth(aims, weights, noise, growth)
    np.testing.assert_allclose(fitted, aims[0] + design @ shocks, atol=1e-7)
    np.testing.assert_allclose(bends, (shocks[3:] ** 2).reshape(n, 3).sum(1), atol=1e-7)
    expected = np.diag(design.T @ inverse @ design)[3:].reshape(n, 3).sum(1)
    np.testing.assert_allclose(freedom, expected, atol=1e-7)


@pytest.mark.parametrize("n", [20_000, 400_000])
def test_the_sketch_is_the_empirical_distribution_at_its_knots(n, rng):
    values, weights = rng.standard_cauchy(n) * (rng.random(n) < 0.8), rng.random(n)
    sketch, order = Sketch.of(values, weights), np.argsort(values)
    exact = weights[order].cumsum()[np.searchsorted(values[order], sketch.knots, "right") - 1]
    np.testing.assert_allclose(np.cumsum(sketch.before + sketch.at), exact, rtol=1e-9)
    assert len(sketch.knots) <= MAX_KNOTS
    assert (sketch.knots[0], sketch.knots[-1]) == (values.min(), values.max())


# The limits are the required share of the best peer's error: see docs/benchmarks.md.
@pytest.mark.parametrize(
    ("shapes", "n", "limit"),
    [
        (SUITE, 1000, 0.8 * 0.103),
        (SUITE, 10**5, 0.55 * 0.021),
        (OTHERS, 1000, 0.8 * 0.137),
        (OTHERS, 10**5, 0.55 * 0.046),
    ],
)
def test_accuracy(shapes, n, limit):
    errors = [mean_error(ESTIMATORS["saltus"], shape, n, 3) for shape in shapes.values()]
    assert geometric_mean(errors) < limit


@pytest.mark.parametrize(
    ("centre", "scale"), [(0, 0.01), (0, 1e-6), (1e9, 1e-3), (0, 1e200), (0, 1e-200)]
)
def test_units_change_nothing(centre, scale, rng):
    z = rng.normal(size=5000)
    moved = Density(centre + scale * z)
    assert not moved.atoms
    assert distance(Density(z).pdf, lambda x: moved.pdf(centre + scale * x) * scale) < 0.01


def test_hard_edges(rng):
    f = Density(rng.random(10_000))
    assert f.pdf([0.001, 0.5, 0.999]) == pytest.approx(1, abs=0.1)
    assert f.pdf([-0.005, 1.005]) == pytest.approx(0, abs=0.01)


def test_discrete_values():
    assert Density([0] * 1000).atoms == {0: 1}
    assert Density(3.5).atoms == {3.5: 1}
    f = Density([1] * 27 + [2] * 58 + [3] * 18 + [4] * 6)
    assert f.atoms == pytest.approx({1: 27 / 109, 2: 58 / 109, 3: 18 / 109, 4: 6 / 109})
    assert f.quantile([0, 0.2, 27 / 109, 0.5, 1]).tolist() == [1, 1, 1, 2, 4]
    assert f.entropy() == pytest.approx(stats.entropy([27, 58, 18, 6]))
    assert f.pdf(2) == 0


@pytest.mark.parametrize("n", [300, 10_000, 1_000_000])
@pytest.mark.parametrize("decimals", [1, 2, 4])
def test_rounding_makes_no_atoms(decimals, n, rng):
    f = Density(rng.normal(size=n).round(decimals))
    assert not f.atoms
    assert l1_error(NORMAL, f.pdf) < 3 * n**-0.45
    assert not Density(np.clip(rng.gamma(9, 5, n), 0, None).round(decimals - 1)).atoms


@pytest.mark.parametrize("n", [5000, 500_000])
@pytest.mark.parametrize("decimals", [1, 12])
@pytest.mark.parametrize(("value", "share"), [(0, 0.3), (-999, 0.05), (-999, 0.005), (2.5, 0.1)])
def test_an_atom_leaves_the_rest_undistorted(value, share, decimals, n, rng):
    x = np.where(rng.random(n) < share, value, (rng.gamma(3, size=n) + 0.2).round(decimals))
    f = Density(x)
    assert f.atoms == pytest.approx({value: np.mean(x == value)})
    assert l1_error(law(stats.gamma(3, 0.2)), lambda x: f.pdf(x) / (1 - f.atoms[value])) < 0.06


def test_a_cap(rng):
    x = np.minimum(rng.normal(size=10_000), 1)
    f = Density(x)
    assert f.atoms == pytest.approx({1: np.mean(x == 1)})
    assert f.pdf([0.99, 1.01]) == pytest.approx([stats.norm.pdf(0.99), 0], abs=0.03)


@pytest.mark.parametrize("n", [1000, 300_000])
@pytest.mark.parametrize("outlier", [1e9, -1e200])
def test_one_outlier_leaves_the_bulk_alone(outlier, n, rng):
    z = rng.normal(size=n)
    assert distance(Density(z).pdf, Density(np.append(z, outlier)).pdf) < 0.7 / np.sqrt(n)


@pytest.mark.parametrize("name", ["t(2)", "lognormal", "claw"])
def test_the_functions_agree_with_each_other(name, rng):
    f = Density(np.append(SUITE[name].draw(20_000, rng), np.full(5000, 0.5)))
    x, levels = np.sinh(np.linspace(-12, 12, 400_001)) / 100, np.linspace(0, 1, 201)
    assert f.pdf(x).min() >= 0
    assert np.trapezoid(f.pdf(x), x) + sum(f.atoms.values()) == pytest.approx(1, abs=1e-3)
    assert f.cdf([-np.inf, np.inf]) == pytest.approx([0, 1])
    points = f.quantile(levels)
    assert np.all(np.diff(points) >= 0)
    assert f.cdf(points)[points != 0.5] == pytest.approx(levels[points != 0.5], abs=1e-9)
    draws = f.sample(50_000)
    assert np.mean(draws == 0.5) == pytest.approx(0.2, abs=0.01)
    assert np.mean(draws <= 1) == pytest.approx(f.cdf(1), abs=0.01)


def test_mean_entropy_and_counts(rng):
    z = rng.normal(size=50_000)
    f = Density(np.append(z, [np.nan] * 3)).update(None)
    assert (f.count, f.missing) == (50_000, 4)
    assert f.mean() == pytest.approx(z.mean())
    assert f.entropy() == pytest.approx(stats.norm.entropy(), abs=0.02)


@pytest.mark.parametrize("name", ["bimodal", "claw", "t(2)"])
def test_order_batching_and_merging_hardly_matter(name, rng):
    x = SUITE[name].draw(300_000, rng)
    whole, streamed = Density(x), Density()
    for batch in np.array_split(np.sort(x), 700):
        streamed.update(batch)
    merged = sum(Density(part) for part in np.array_split(x, 30))
    for other in (streamed, merged):
        assert distance(whole.pdf, other.pdf) < 0.3 * l1_error(SUITE[name], whole.pdf)
        assert len(pickle.dumps(other)) < 10**6


def test_a_long_stream_of_prices_has_no_false_atoms(rng):
    f = Density()
    for _ in range(100):
        f.update(np.where(rng.random(20_000) < 0.003, 0, rng.lognormal(4, 1, 20_000).round(2)))
    assert f.atoms == pytest.approx({0: 0.003}, rel=0.05)


def test_weights(rng):
    z = rng.normal(size=20_000)
    tilted = Density(z, np.exp(0.5 * z))
    assert l1_error(law(stats.norm(0.5)), tilted.pdf) < 0.04
    assert distance(tilted.pdf, Density(z, 1e-9 * np.exp(0.5 * z)).pdf) < 1e-4
    assert Density([1, 2, 3], weights=[1, 3, 0]).atoms == pytest.approx({1: 0.25, 2: 0.75})


def test_half_life_forgets(rng):
    x = np.concatenate([np.zeros(5000), rng.normal(9, 1, 80_000), rng.normal(size=30_000)])
    whole, parts = Density(x, half_life=1000), Density(half_life=1000)
    for batch in np.array_split(x, 7):
        parts += Density(batch, half_life=1000)
    assert not whole.atoms
    assert l1_error(NORMAL, whole.pdf) < 0.06
    assert parts.mean() == pytest.approx(whole.mean())


def test_bounds(rng):
    f = Density(rng.exponential(size=200), bounds=(0, None))
    assert f.cdf(0) == 0
    assert f.pdf(-1e-9) == 0
    with pytest.raises(ValueError, match="within the bounds"):
        f.update(-1.0)


@pytest.mark.parametrize(
    ("values", "weights", "message"),
    [
        ([1, 2], [1, -1], "weight 1 is -1"),
        ([1, 2], [1, np.nan], "weight 1 is nan"),
        ([1, 2], [1], "one for each value"),
        ([1, np.inf], None, "value 1 .* is inf"),
        (["a"], None, "must be numbers"),
        (np.zeros((2, 2)), None, "one-dimensional"),
    ],
)
def test_a_bad_update_changes_nothing(values, weights, message):
    f = Density([5, 6])
    with pytest.raises(ValueError, match=message):
        f.update(values, weights)
    assert (f.count, f.atoms) == (2, {5: 0.5, 6: 0.5})


def test_no_data_yet():
    with pytest.raises(ValueError, match="no data yet"):
        Density([np.nan]).pdf(0)


def test_real_data(data):
    weather = pl.read_csv(data / "nyc_weather.csv", null_values="NA", infer_schema_length=None)
    assert Density(weather["precip"]).atoms == pytest.approx({0: 0.9330}, abs=5e-5)
    assert Density(weather["visib"]).atoms[10] == pytest.approx(0.8366, abs=5e-5)
    wind, x = weather["wind_speed"], np.linspace(0, 45, 200)
    assert Density(wind).pdf(x) == pytest.approx(Density(wind.filter(wind < 100)).pdf(x), abs=0.003)
    waiting = Density(pl.read_csv(data / "faithful.csv")["waiting"])
    rises = np.diff(waiting.pdf(np.linspace(40, 100, 300))) > 0
    assert not waiting.atoms
    assert np.sum(rises[:-1] & ~rises[1:]) == 2


def test_counts_have_an_atom_at_zero_and_nothing_below(rng):
    x = rng.geometric(0.3, 5000) - 1
    assert Density(x).atoms == pytest.approx({0: np.mean(x == 0)})
    assert Density(rng.exponential(size=5000).round(1)).quantile(0) >= 0
