"""Extreme floats, ties and tiny samples give a right answer or a clear error."""

import json
from contextlib import suppress

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

import saltus
from saltus.inference.measures import MEASURES

NUMBERS = (
    st.floats()
    | st.floats(width=32)
    | st.floats(-3, 3)
    | st.sampled_from([0.0, 1.0, 5e-324, 1.7e308])
)
RUNS = st.lists(st.tuples(NUMBERS, st.sampled_from([1, 1, 1, 2, 30])), min_size=1, max_size=25)
COLUMNS = RUNS.map(lambda runs: np.repeat(*zip(*runs, strict=True)))
LABELS = st.lists(st.text(max_size=2) | st.none(), min_size=1, max_size=60)
PAIRS = st.tuples(COLUMNS, COLUMNS) | st.tuples(LABELS, LABELS)
SCHEMES = st.sampled_from(
    [None, None, saltus.Spacing(cells=3), saltus.Tree(cell_size=2), saltus.Blocks(cells=4)]
)


def assert_sound(result):
    assert 0 <= result.interval[0] <= result.value <= result.interval[1] < np.inf
    assert 0 < result.p_value <= 1
    for region in result.regions:
        assert 0 <= region.sample_share <= 1
        assert 0 <= region.reference_share <= 1
        assert 0 <= region.contribution + 1e-12 < np.inf
    json.dumps(result.to_dict(), allow_nan=False)
    assert "nan" not in repr(result).split('"')[0]


@settings(max_examples=300)
@given(PAIRS, st.sampled_from(list(MEASURES)), SCHEMES)
@example((np.array([np.finfo(float).min]), np.zeros(1)), "kl", None)
def test_divergence(pair, measure, scheme):
    with suppress(*[saltus.InputError] * (scheme is not None)):
        result = saltus.divergence(*pair, measure=measure, scheme=scheme)
        assert_sound(result)
        assert result.value <= MEASURES[measure].maximum


@given(COLUMNS | LABELS)
def test_a_column_does_not_differ_from_itself(x):
    result = saltus.divergence(x, x)
    assert_sound(result)
    assert result.p_value > 0.05


@settings(max_examples=40)
@given(PAIRS)
@example((np.array([5e-324]), np.zeros(1)))
@example((np.zeros(1), np.array([0, np.finfo(float).min])))
def test_compare_and_its_page(pair):
    report = saltus.compare({"a": pair[0]}, {"a": pair[1]})
    for result in report.compared:
        assert_sound(result)
    assert "<h1>" in report.to_html()


@given(PAIRS, st.integers(20, 60))
def test_several_columns(pair, rows):
    x, y = ([side[i % len(side)] for i in range(rows)] for side in pair)
    assert_sound(saltus.mutual_information(x, y))
    assert_sound(saltus.divergence({"a": x, "b": y}, {"a": y, "b": x[::-1]}))


@given(PAIRS, st.integers(1, 60))
def test_scores_ratios_and_given_columns(pair, rows):
    x, y = ([side[i % len(side)] for i in range(rows)] for side in pair)
    assert 0 <= saltus.information_scores({"x": x}, y)[0] < np.inf
    if rows >= 20:
        sample, reference = {"a": x, "b": y}, {"a": y, "b": x[::-1]}
        assert np.isfinite(saltus.DensityRatio.fit(sample, reference).log_ratio(sample)).all()
        assert_sound(saltus.divergence(sample, reference, given="a"))
        assert_sound(saltus.mutual_information(x, np.arange(rows) ** 1.5, given=y))


@settings(max_examples=300)
@given(COLUMNS, st.booleans())
def test_density(x, weighted):
    x = x[np.abs(x) <= 1e300]
    if not len(x):
        return
    f = saltus.Density(x, np.arange(1, len(x) + 1) if weighted else None)
    quantiles = f.quantile(np.linspace(0, 1, 21))
    assert np.isfinite([*quantiles, *f.pdf(x), f.mean(), f.entropy()]).all()
    assert (quantiles[1:] >= quantiles[:-1]).all()
    assert (f.pdf(x) >= 0).all()
    np.testing.assert_allclose(f.cdf([-np.inf, np.inf]), [0, 1], atol=1e-9)


@given(COLUMNS)
def test_sequential(x):
    with suppress(saltus.InputError):
        low, high = saltus.SequentialKDE().update(x).interval(x[~np.isnan(x)])
        assert ((low >= 0) & (low <= high) & np.isfinite(high)).all()


@settings(max_examples=30)
@given(PAIRS)
def test_monitor(pair):
    reference, stream = ([*side] * 30 for side in pair)
    for alarm in saltus.Monitor(reference, 100).update(stream):
        assert 0 <= alarm.start <= alarm.index < len(stream)
        json.dumps(alarm.to_dict(), allow_nan=False)
