"""The one definition of an atom: a value far more frequent than its neighbours predict.

So a zero, a cap or a sentinel is an atom, while the ties that rounding makes are not.
"""

import numpy as np

from saltus.basics.arrays import Floats, Ints, Mask

FEW_VALUES = 12  # a column with no more common values is discrete, not rounded
_RARE = 0.002  # of the rows
_SELDOM = 0.05
FEWEST_TIES = 4
_MORE_THAN_ONE = 1.5  # effective counts are fractional, so one is told from two by rounding
_REACH = 5  # neighbours on each side
_NEIGHBOURS = np.arange(2 * _REACH + 1) != _REACH
_DEVIANCE = 25.0  # five standard errors of a Poisson count
_PILE = 0.15  # the share at an extreme value that no rounding explains
_COMB, _COMB_REACH = 8, 100  # so many like spikes within so many values make a comb
_ALIKE_WITHIN = 3  # times a spike's count
_UNTIED_SHARE, _ALLOWED_TIES = 0.98, 3  # of a continuous column's values, all but so many
_WIDE_GAP = 1.5  # in median gaps: nearer two steps than one
_MOST_OVER_MEDIAN = 10  # that is expected of a value, beside its neighbours' median count


def is_single(draws: Floats) -> Mask:
    """Which counts come of one independent row."""
    return (draws > 0) & (draws < _MORE_THAN_ONE)


def is_repeated(draws: Floats) -> Mask:
    """Which counts come of several independent rows."""
    return draws > _MORE_THAN_ONE


def find_atoms(values: Floats, counts: Floats, total: float = 0) -> Mask:
    """Which of the sorted distinct `values` are atoms.

    Args:
        counts: How many independent rows have each value.
        total: The size of the whole sample, if these are only some of its values.
    """
    singletons = int(np.count_nonzero(counts < _MORE_THAN_ONE))
    if _is_discrete(values, counts):
        return np.ones(len(values), bool)
    atoms = np.zeros(len(values), bool)
    tied = np.flatnonzero(counts > FEWEST_TIES - 0.5)
    if not len(tied):
        return atoms

    observed = counts[tied]
    expected, typical = _predict(values, counts, tied)
    deviance = 2 * (observed * np.log(observed / expected) - observed + expected)
    # In a continuous column, chance makes no ties.
    is_continuous = singletons > _UNTIED_SHARE * len(values) - _ALLOWED_TIES
    stands_alone = is_continuous & (typical < _MORE_THAN_ONE)
    atoms[tied] = (observed > 2 * expected) & ((deviance > _DEVIANCE) | stands_alone)

    extremes = [0, -1]
    pile = max(_PILE * max(total, counts.sum()), 2 * FEWEST_TIES)
    atoms[extremes] |= counts[extremes] > pile
    return atoms if is_continuous else _without_combs(atoms, counts)


def _is_discrete(values: Floats, counts: Floats) -> bool:
    """Do a few values hold nearly all rows, with few more to come?

    Rare values count only in part, so that one more row cannot add one.
    """
    rows = counts.sum()
    if len(values) <= FEWEST_TIES and (rows <= FEWEST_TIES or np.all(values == np.rint(values))):
        return True
    common = np.clip((counts - 1) / (_RARE * rows + 1), 0, 1).sum()
    # The share of single values is the chance that the next is a new one (Good, 1953). An atom
    # among continuous values would hide them, so the commonest is left out.
    singles = np.count_nonzero(counts < _MORE_THAN_ONE)
    return bool(common <= FEW_VALUES + 0.5 and singles <= _SELDOM * (rows - counts.max()))


def _predict(values: Floats, counts: Floats, tied: Ints) -> tuple[Floats, Floats]:
    """For each tied value, the most that its neighbours lead one to expect, and their median."""
    # Mirrored at the ends, so that an extreme value has neighbours on both sides.
    last = len(values) - 1
    windows = np.abs(tied[:, None] + np.arange(-_REACH, _REACH + 1)) % (2 * last)
    windows = np.minimum(windows, 2 * last - windows)
    near = counts[windows]
    gaps = np.abs(np.diff(values[windows]))
    typical = _medians(near[:, _NEIGHBOURS])

    # From each side: the adjacent count, carried on at the rate that it is rising.
    adjacent = near[:, [_REACH - 1, _REACH + 1]]
    beyond = near[:, [_REACH - 2, _REACH + 2]]
    trend = np.clip(adjacent / np.maximum(beyond, 1), 1, 2)
    from_each_side = np.maximum(adjacent * trend, typical[:, None])

    # A neighbour many steps away, as a sentinel's is, says little about this value.
    adjacent_gaps = gaps[:, _REACH - 1 : _REACH + 1]
    with np.errstate(over="ignore"):
        closeness = _WIDE_GAP * _medians(gaps)[:, None] / adjacent_gaps
    expected = (from_each_side * np.minimum(closeness, 1) ** 2).max(axis=1)

    # Atoms side by side must not vouch for each other.
    expected = np.minimum(expected, _MOST_OVER_MEDIAN * typical)
    return np.maximum(expected, 1), typical


def _medians(rows: Floats) -> Floats:
    """Of rows of even length. On rows so short, `np.median` takes ten times as long."""
    ordered = np.sort(rows, axis=1)
    return np.asarray(ordered[:, _REACH - 1] / 2 + ordered[:, _REACH] / 2)


def _without_combs(atoms: Mask, counts: Floats) -> Mask:
    """Spikes that keep recurring are a coarser rounding, mixed in with the finer one."""
    if np.count_nonzero(atoms) < _COMB:
        return atoms
    kept = atoms.copy()
    for spike in np.flatnonzero(atoms[1:-1]) + 1:
        around = counts[max(spike - _COMB_REACH, 0) : spike + _COMB_REACH]
        kept[spike] = np.count_nonzero(around > counts[spike] / _ALIKE_WITHIN) < _COMB
    return kept
