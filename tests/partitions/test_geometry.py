import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.speed import SHAPES
from saltus import Intervals
from saltus.partitions.categories import Categories
from saltus.partitions.lookup import Lookup
from saltus.partitions.round_numbers import count_digits, roundest_between
from saltus.partitions.spacing import order_statistics

HALVES = st.integers(-20_000, 20_000).map(lambda n: n / 2)


@given(st.lists(st.floats(allow_nan=False) | HALVES), st.lists(st.floats() | HALVES), st.booleans())
def test_lookup_is_searchsorted_on_any_floats(thresholds, values, for_whole_numbers):
    thresholds = np.sort(np.array(thresholds, float))
    values = np.concatenate([values, thresholds])
    expected = np.where(np.isnan(values), len(thresholds) + 1, np.searchsorted(thresholds, values))
    assert np.array_equal(Lookup(thresholds, for_whole_numbers)(values), expected)


@pytest.mark.parametrize("shape", SHAPES)
def test_lookup_and_order_statistics_match_a_sort(shape, rng):
    values = SHAPES[shape](rng, 300_000)
    ordered, ranks = np.sort(values).astype(float), np.arange(1, 300_001, 431)
    cuts = ordered[ranks - 1]
    assert np.array_equal(Lookup(cuts)(values), np.searchsorted(cuts, values))
    found, ties = order_statistics(values, ranks)
    assert np.array_equal(found, cuts)
    assert np.array_equal(
        ties, np.searchsorted(ordered, cuts, "right") - np.searchsorted(ordered, cuts)
    )


def test_special_values_have_cells_of_their_own():
    partition = Intervals(cuts=[1], points=[0])
    cells = partition.locate(np.array([-np.inf, -1, -0.0, 1, 1e308, np.inf, np.nan]))
    assert [partition.describe(cell) for cell in cells] == [
        "exactly -inf", "below 0", "exactly 0", "above 0, up to 1", "above 1", "exactly inf",
        "missing",
    ]  # fmt: skip


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["c", "b", "a"])])
def test_labels_are_located_whatever_their_coding(dtype):
    labels = pl.Series(["a", None, "c", "b", "a"], dtype=dtype)
    assert Categories(["a", "b"]).locate(labels).tolist() == [0, 3, 2, 1, 0]


def test_round_numbers():
    stops = np.array([-7.3, -0.2, 0.26, 0.31, 0.37, 57, 63, 1234])
    assert roundest_between(stops).tolist() == [-5, 0, 0.3, 0.35, 50, 60, 1000]
    assert count_digits(np.array([0, 100, 50, 60, 0.25, -123])).tolist() == [0, 1, 0.5, 1, 1.5, 3]
