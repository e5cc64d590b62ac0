import pickle

import numpy as np
import polars as pl
import pytest
from scipy import stats

from benchmarks.common import geometric_mean
from benchmarks.density import ESTIMATORS, mean_error
from benchmarks.laws import law as from_scipy
from benchmarks.shapes import OTHERS, SUITE, l1_error
from saltus import Density
from saltus.densities import kalman
from saltus.densities.sketch import MAX_KNOTS, Sketch

NORMAL = from_scipy(stats.norm())
GRID = np.linspace(-4, 4, 801)


def distance(pdf, other_pdf):
    """The L1 distance between two densities, over GRID."""
    return np.abs(pdf(GRID) - other_pdf(GRID)).mean() * np.ptp(GRID)


def design_matrix(noise, step_ratios):
    """Each level as a linear function of standard normals: three for the prior, three a step."""
    taylor_step = np.array([[1, 1, 0.5], [0, 1, 1], [0, 0, 1]])
    loadings = np.zeros((3, 3 * len(noise) + 3))
    loadings[:, :3] = np.diag(np.sqrt(kalman.PRIOR_VARIANCES))
    rows = []
    for step, (intensity, ratio) in enumerate(zip(noise, step_ratios, strict=True), start=1):
        rows.append(loadings[0].copy())
        loadings = taylor_step @ loadings
        loadings[:, 3 * step : 3 * step + 3] = np.linalg.cholesky(
            intensity * kalman.UNIT_COVARIANCE
        )
        loadings = np.diag([1, ratio, ratio**2]) @ loadings
    return np.array(rows)


def sum_by_step(values):
    return values[3:].reshape(-1, 3).sum(axis=1)


def test_the_smoother_matches_dense_gaussian_conditioning(rng):
    responses = rng.normal(size=12)
    weights, noise, step_ratios = rng.uniform(0.5, 1.5, (3, 12))
    fitted, variances, disturbances, freedom = kalman.smooth(responses, weights, noise, step_ratios)

    design = design_matrix(noise, step_ratios)
    covariance = design @ design.T + np.diag(1 / weights)
    gain = design.T @ np.linalg.inv(covariance)
    posterior_mean = gain @ (responses - responses[0])
    np.testing.assert_allclose(fitted, responses[0] + design @ posterior_mean, atol=1e-7)
    posterior = design @ (np.eye(design.shape[1]) - gain @ design) @ design.T
    np.testing.assert_allclose(variances, np.diag(posterior), atol=1e-6)
    np.testing.assert_allclose(disturbances, sum_by_step(posterior_mean**2), atol=1e-7)
    np.testing.assert_allclose(freedom, sum_by_step(np.diag(gain @ design)), atol=1e-7)


@pytest.mark.parametrize("n", [20_000, 400_000])
def test_the_sketch_is_the_empirical_distribution_at_its_knots(n, rng):
    values = rng.standard_cauchy(n)
    values[rng.random(n) >= 0.8] = 0
    weights = rng.random(n)
    sketch = Sketch.of(values, weights)

    order = np.argsort(values)
    last_rows = np.searchsorted(values[order], sketch.knots, side="right") - 1
    exact = np.cumsum(weights[order])[last_rows]
    sketched = np.cumsum(sketch.interval_weights + sketch.knot_weights)
    np.testing.assert_allclose(sketched, exact, rtol=1e-9)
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
    normals = rng.normal(size=5000)
    moved = Density(centre + scale * normals)
    assert not moved.atoms
    assert distance(Density(normals).pdf, lambda x: moved.pdf(centre + scale * x) * scale) < 0.01


def test_hard_edges(rng):
    density = Density(rng.random(10_000))
    assert density.pdf([0.001, 0.5, 0.999]) == pytest.approx(1, abs=0.1)
    assert density.pdf([-0.005, 1.005]) == pytest.approx(0, abs=0.01)


def test_discrete_values():
    assert Density([0] * 1000).atoms == {0: 1}
    assert Density(3.5).atoms == {3.5: 1}
    density = Density([1] * 27 + [2] * 58 + [3] * 18 + [4] * 6)
    assert density.atoms == pytest.approx({1: 27 / 109, 2: 58 / 109, 3: 18 / 109, 4: 6 / 109})
    assert density.quantile([0, 0.2, 27 / 109, 0.5, 1]).tolist() == [1, 1, 1, 2, 4]
    assert density.entropy() == pytest.approx(stats.entropy([27, 58, 18, 6]))
    assert density.pdf(2) == 0


@pytest.mark.parametrize("n", [300, 10_000, 1_000_000])
@pytest.mark.parametrize("decimals", [1, 2, 4])
def test_rounding_makes_no_atoms(decimals, n, rng):
    density = Density(rng.normal(size=n).round(decimals))
    assert not density.atoms
    assert l1_error(NORMAL, density.pdf) < 3 * n**-0.45
    assert not Density(np.clip(rng.gamma(9, 5, n), 0, None).round(decimals - 1)).atoms


@pytest.mark.parametrize("n", [5000, 500_000])
@pytest.mark.parametrize("decimals", [1, 12])
@pytest.mark.parametrize(("value", "share"), [(0, 0.3), (-999, 0.05), (-999, 0.005), (2.5, 0.1)])
def test_an_atom_leaves_the_rest_undistorted(value, share, decimals, n, rng):
    is_atom = rng.random(n) < share
    continuous = rng.gamma(3, size=n) + 0.2
    x = np.where(is_atom, value, continuous.round(decimals))
    density = Density(x)
    assert density.atoms == pytest.approx({value: np.mean(x == value)})
    truth = from_scipy(stats.gamma(3, 0.2))
    curve_mass = 1 - density.atoms[value]
    assert l1_error(truth, lambda x: density.pdf(x) / curve_mass) < 0.06


def test_a_cap(rng):
    x = np.minimum(rng.normal(size=10_000), 1)
    density = Density(x)
    assert density.atoms == pytest.approx({1: np.mean(x == 1)})
    assert density.pdf([0.99, 1.01]) == pytest.approx([stats.norm.pdf(0.99), 0], abs=0.03)


@pytest.mark.parametrize("n", [1000, 300_000])
@pytest.mark.parametrize("outlier", [1e9, -1e200])
def test_one_outlier_leaves_the_bulk_alone(outlier, n, rng):
    normals = rng.normal(size=n)
    assert distance(Density(normals).pdf, Density(np.append(normals, outlier)).pdf) < 0.7 / np.sqrt(
        n
    )


@pytest.mark.parametrize("name", ["t(2)", "lognormal", "claw"])
def test_the_functions_agree_with_each_other(name, rng):
    density = Density(np.append(SUITE[name].draw(20_000, rng), np.full(5000, 0.5)))
    x = np.sinh(np.linspace(-12, 12, 400_001)) / 100
    levels = np.linspace(0, 1, 201)
    assert density.pdf(x).min() >= 0
    assert np.trapezoid(density.pdf(x), x) + sum(density.atoms.values()) == pytest.approx(
        1, abs=1e-3
    )
    assert density.cdf([-np.inf, np.inf]) == pytest.approx([0, 1])
    points = density.quantile(levels)
    assert np.all(np.diff(points) >= 0)
    assert density.cdf(points)[points != 0.5] == pytest.approx(levels[points != 0.5], abs=1e-9)
    draws = density.sample(50_000, rng)
    assert np.mean(draws == 0.5) == pytest.approx(0.2, abs=0.01)
    assert np.mean(draws <= 1) == pytest.approx(density.cdf(1), abs=0.01)


def test_mean_entropy_and_counts(rng):
    normals = rng.normal(size=50_000)
    density = Density(np.append(normals, [np.nan] * 3)).update(None)
    assert (density.count, density.missing) == (50_000, 4)
    assert density.mean() == pytest.approx(normals.mean())
    assert density.entropy() == pytest.approx(stats.norm.entropy(), abs=0.02)


@pytest.mark.parametrize("name", ["bimodal", "claw", "t(2)"])
def test_order_batching_and_merging_hardly_matter(name, rng):
    x = SUITE[name].draw(300_000, rng)
    whole = Density(x)
    streamed = Density()
    for batch in np.array_split(np.sort(x), 700):
        streamed.update(batch)
    merged = sum(Density(part) for part in np.array_split(x, 30))
    for other in (streamed, merged):
        assert distance(whole.pdf, other.pdf) < 0.3 * l1_error(SUITE[name], whole.pdf)
        assert len(pickle.dumps(other)) < 10**6


def test_thinning_rounded_values_makes_no_atoms(rng):
    for size in (70_000, 300_000):
        assert not any(Density(rng.exponential(size=size).round(3)).atoms for _ in range(10))


def test_a_long_stream_of_prices_has_no_false_atoms(rng):
    density = Density()
    for _ in range(100):
        is_free = rng.random(20_000) < 0.003
        prices = rng.lognormal(4, 1, 20_000).round(2)
        density.update(np.where(is_free, 0, prices))
    assert density.atoms == pytest.approx({0: 0.003}, rel=0.05)


def test_weights(rng):
    normals = rng.normal(size=20_000)
    tilted = Density(normals, np.exp(0.5 * normals))
    assert l1_error(from_scipy(stats.norm(0.5)), tilted.pdf) < 0.04
    assert distance(tilted.pdf, Density(normals, 1e-9 * np.exp(0.5 * normals)).pdf) < 1e-4
    assert Density([1, 2, 3], weights=[1, 3, 0]).atoms == pytest.approx({1: 0.25, 2: 0.75})


def test_half_life_forgets(rng):
    x = np.concatenate([np.zeros(5000), rng.normal(9, 1, 80_000), rng.normal(size=30_000)])
    whole = Density(x, half_life=1000)
    parts = Density(half_life=1000)
    for batch in np.array_split(x, 7):
        parts += Density(batch, half_life=1000)
    assert not whole.atoms
    assert l1_error(NORMAL, whole.pdf) < 0.06
    assert parts.mean() == pytest.approx(whole.mean())


def test_bounds(rng):
    density = Density(rng.exponential(size=200), bounds=(0, None))
    assert density.cdf(0) == 0
    assert density.pdf(-1e-9) == 0
    with pytest.raises(ValueError, match="within the bounds"):
        density.update(-1.0)


@pytest.mark.parametrize(
    ("values", "weights", "message"),
    [
        ([1, 2], [1, -1], "row 1 .* has -1"),
        ([1, 2], [1, np.nan], "row 1 .* is missing"),
        ([1, 2], [1], "one for each value"),
        ([1, np.inf], None, "value 1 .* is inf"),
        (["a"], None, "must be numbers"),
        (np.zeros((2, 2)), None, "one-dimensional"),
    ],
)
def test_a_bad_update_changes_nothing(values, weights, message):
    density = Density([5, 6])
    with pytest.raises(ValueError, match=message):
        density.update(values, weights)
    assert (density.count, density.atoms) == (2, {5: 0.5, 6: 0.5})


def test_no_data_yet():
    with pytest.raises(ValueError, match="no data yet"):
        Density([np.nan]).pdf(0)


def test_real_data(data):
    weather = pl.read_csv(data / "nyc_weather.csv", null_values="NA", infer_schema_length=None)
    assert Density(weather["precip"]).atoms == pytest.approx({0: 0.9330}, abs=5e-5)
    assert Density(weather["visib"]).atoms[10] == pytest.approx(0.8366, abs=5e-5)

    wind = weather["wind_speed"]
    without_outlier = Density(wind.filter(wind < 100))
    x = np.linspace(0, 45, 200)
    assert Density(wind).pdf(x) == pytest.approx(without_outlier.pdf(x), abs=0.003)

    waiting = Density(pl.read_csv(data / "faithful.csv")["waiting"])
    rises = np.diff(waiting.pdf(np.linspace(40, 100, 300))) > 0
    modes = np.sum(rises[:-1] & ~rises[1:])
    assert not waiting.atoms
    assert modes == 2


def test_counts_have_an_atom_at_zero_and_nothing_below(rng):
    x = rng.geometric(0.3, 5000) - 1
    assert Density(x).atoms == pytest.approx({0: np.mean(x == 0)})
    assert Density(rng.exponential(size=5000).round(1)).quantile(0) >= 0


def test_a_state_rebuilds_the_density_and_shares_no_array_with_it(rng):
    density = Density(rng.gamma(2, size=500), half_life=100, bounds=(0, None))
    state = density.state()
    rebuilt = Density.from_state(state)
    state["summary"]["sketch"]["knots"][:] = 0
    assert (rebuilt.half_life, rebuilt.bounds) == (100, (0, np.inf))
    np.testing.assert_array_equal(rebuilt.pdf(GRID), density.pdf(GRID))
    with pytest.raises(ValueError, match="the knots"):
        Density.from_state(state)
