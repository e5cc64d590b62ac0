"""Find the column that says which rows belong together, such as a customer's."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from saltus.basics.arrays import Array, Floats, Ints
from saltus.partitions import hashing
from saltus.partitions.subsample import Subsample
from saltus.sources.columns import Column, is_missing

_ENTITIES = "customer|client|user|account|patient|member|order|session|subject|person|household"
_KEY_NAME = re.compile(
    rf"(?i:(^|[\W_])(id|key|uuid|guid)$|^({_ENTITIES})[\W_]?(id|no|nr|number|code)?$)|[a-z](Id|ID)$"
)
# A key has so many values that they are individuals. Fewer, as of branches, may be categories.
MANY_VALUES = 100
_FEWEST_VALUES = 20
_FEWEST_REPEATS = 10
_LEVEL = 0.001  # at which rows that share a value are found alike
#: A category's values recur in other data about as often as in its own. If a fifth fewer do,
#: they are individuals.
RECURRING_AS_A_CATEGORY = 0.8
_CONSECUTIVE = 0.9  # of the whole numbers in its range, which a measure seldom fills evenly
_MAX_WITNESSES = 20
_MAX_PAIRS = 2000


@dataclass(frozen=True)
class KeyColumn:
    name: str
    #: Whether it is a key even if the other table has the same values. A column that only makes
    #: rows alike, as a product does its price, is then a category.
    is_certain: bool
    #: Whether it is only a name, as opposed to a measure that each cluster repeats.
    is_identifier: bool


def has_key_name(name: str) -> bool:
    return bool(_KEY_NAME.search(name))


def find_key(subsamples: Mapping[str, Subsample]) -> KeyColumn | None:
    """The likeliest key among subsamples of the same rows.

    Its values repeat, and either it is named as a key or the rows that share one are alike.
    """
    if len(subsamples) < 2:
        return None
    named = named_keys(subsamples, _FEWEST_VALUES)
    if named:
        name = _outermost(named, subsamples)
        is_certain = _repeats(subsamples[name]).values >= MANY_VALUES
        return KeyColumn(name, is_certain, is_spread_like_keys(subsamples[name]))
    for key in _candidates(subsamples):
        if _makes_rows_alike(key.name, subsamples):
            return key
    return None


def named_keys(subsamples: Mapping[str, Subsample], fewest: int = MANY_VALUES) -> list[str]:
    """The columns of repeated labels or whole numbers with a key's name, the finest first."""
    repeats = {
        name: _repeats(subsample)
        for name, subsample in subsamples.items()
        if has_key_name(name) and (not subsample.is_numeric or subsample.is_whole)
    }
    keys = [name for name, one in repeats.items() if one.are_of(fewest)]
    return sorted(keys, key=lambda name: -repeats[name].values)


def is_spread_like_keys(subsample: Subsample) -> bool:
    """True of labels, and of numbers with as many rows in each quarter of their range.

    Keys are dealt in turn or at random, whereas a measure has a middle or a tail.
    """
    if not subsample.is_numeric:
        return True
    numbers = subsample.numbers.astype(np.float64)
    quartiles = numbers[np.arange(1, 4) * len(numbers) // 4]
    even = numbers[0] + (numbers[-1] - numbers[0]) * np.array([0.25, 0.5, 0.75])
    # Three standard errors of a median, but no less than bursts and pauses would explain.
    tolerance = max(1.5 / np.sqrt(subsample.distinct_count), 0.1)
    return bool(np.abs(quartiles - even).max() <= tolerance * (numbers[-1] - numbers[0]))


def is_usable(key: Subsample) -> bool:
    """False for a key that has collapsed, as to one default value, and would join most rows."""
    return _repeats(key).values >= _FEWEST_VALUES or not _repeats(key).rows


def share_recurring(sample: Floats, reference: Floats, rows: tuple[Any, Any]) -> float:
    """The sample's share in some values, over the share that the reference's counts predict.

    One row less of each is the absolute discounting of Ney, Essen and Kneser (1994). `sample` and
    `reference` are the counts of single values, and `rows` both sides' totals.
    """
    predicted = np.maximum(reference - 1, 0).sum() / rows[1]
    observed = sample[reference > 0].sum() / rows[0]
    return float(observed / predicted) if predicted else 0.0


class _Repeats(NamedTuple):
    #: The rows whose value an earlier row has.
    rows: int
    #: The number of equally common values that would repeat as often.
    values: float

    def are_of(self, fewest: int) -> bool:
        return self.rows >= _FEWEST_REPEATS and self.values >= fewest


def _repeats(subsample: Subsample) -> _Repeats:
    size, counts = subsample.present_and_ties
    counts = counts.astype(np.int64)
    same_pairs = int(counts @ (counts - 1)) + size
    return _Repeats(int((counts - 1).sum()), size**2 / max(same_pairs, 1))


def _outermost(named: list[str], subsamples: Mapping[str, Subsample]) -> str:
    """The finest key, or a coarser one that holds its clusters whole: an order's customer."""
    name = named[0]
    for coarser in named[1:]:
        is_nested = _fixes(subsamples[name], subsamples[coarser])
        if is_nested and _repeats(subsamples[coarser]).values >= MANY_VALUES:
            name = coarser
    return name


def _fixes(column: Subsample, other: Subsample) -> bool:
    """Do rows that share a value of one column share that of the other too?"""
    first, second = _pairs(column.values).within
    codes = _codes(other.values)
    return np.array_equal(codes[first], codes[second])


def _candidates(subsamples: Mapping[str, Subsample]) -> Iterator[KeyColumn]:
    """Columns with many repeated values that rounding does not explain: labels first."""
    repeats = {name: _repeats(subsample) for name, subsample in subsamples.items()}
    names = [name for name in repeats if repeats[name].are_of(_FEWEST_VALUES)]
    names.sort(key=lambda name: -repeats[name].values)
    labels = [name for name in names if not subsamples[name].is_numeric]
    for name in labels:
        if repeats[name].are_of(MANY_VALUES):
            yield KeyColumn(name, is_certain=False, is_identifier=True)
    for name in names:
        subsample = subsamples[name]
        if name in labels or (subsample.is_whole and not repeats[name].are_of(MANY_VALUES)):
            continue
        is_serial_number = _is_serial_number(subsample)
        if _is_rounded(subsample) and not is_serial_number:
            continue
        # A label that fixes the number, as a product does its price, is what the rows share.
        if not any(_fixes(subsamples[label], subsample) for label in labels):
            yield KeyColumn(name, is_certain=False, is_identifier=is_serial_number)


def _is_serial_number(subsample: Subsample) -> bool:
    """Are its values nearly consecutive, with as many rows in each quarter of their range?"""
    numbers = subsample.numbers
    span = float(numbers[-1]) - float(numbers[0])
    is_consecutive = subsample.is_whole and subsample.distinct_count >= _CONSECUTIVE * span
    return is_consecutive and is_spread_like_keys(subsample)


def _is_rounded(subsample: Subsample) -> bool:
    """Values that chance puts on the same step fall on neighbouring steps at least as often."""
    with np.errstate(over="ignore"):
        gaps = np.diff(subsample.distinct)
        adjacent = np.count_nonzero(gaps < 1.5 * gaps.min())  # nearer one step than two
    return bool(4 * adjacent > len(subsample.ties.values))


class _Pairs(NamedTuple):
    """Pairs of rows that share a value, and pairs of rows with neighbouring values."""

    within: tuple[Ints, Ints]
    across: tuple[Ints, Ints]


def _pairs(values: Column) -> _Pairs:
    codes = _codes(values)
    rows = np.flatnonzero(~is_missing(values))
    rows = rows[np.argsort(codes[rows])]
    is_same = codes[rows[1:]] == codes[rows[:-1]]

    def spread(firsts: Ints) -> tuple[Ints, Ints]:
        firsts = firsts[:: len(firsts) // _MAX_PAIRS + 1]
        return rows[firsts], rows[firsts + 1]

    # One pair for each value, so that the pairs are independent.
    is_first = is_same & ~np.append(False, is_same[:-1])
    return _Pairs(spread(np.flatnonzero(is_first)), spread(np.flatnonzero(~is_same)))


def _makes_rows_alike(key: str, subsamples: Mapping[str, Subsample]) -> bool:
    """Is some other column nearer in rows that share a value than in rows with neighbouring ones?

    Neighbours are the yardstick so that a mere correlation with the key does not count.
    """
    pairs = _pairs(subsamples[key].values)
    witnesses = [name for name in subsamples if name != key][:_MAX_WITNESSES]
    for name in witnesses:
        within, across = (_distances(subsamples[name], *rows) for rows in pairs)
        error = np.append(within, across).std() * np.sqrt(1 / len(within) + 1 / len(across))
        if across.mean() - within.mean() > -ndtri(_LEVEL / len(witnesses)) * error:
            return True
    return False


def _distances(subsample: Subsample, first: Ints, second: Ints) -> Floats:
    """For numbers, the root of the distance in rank, which tells equal from near; else 0 or 1."""
    one, other = subsample.values[first], subsample.values[second]
    if not (isinstance(one, np.ndarray) and isinstance(other, np.ndarray)):
        return np.asarray(_codes(one) != _codes(other), np.float64)
    ranks = subsample.numbers.searchsorted(one), subsample.numbers.searchsorted(other)
    return np.asarray(np.sqrt(np.abs(ranks[0] - ranks[1])))


def _codes(values: Column) -> Array:
    """Numbers that are equal where the values are."""
    return np.nan_to_num(values) if isinstance(values, np.ndarray) else hashing.of_labels(values)
