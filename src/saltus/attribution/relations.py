"""How a column's relation to others changed, in words."""

from collections.abc import Callable, Collection

import numpy as np

from saltus.attribution.basis import numbers_of
from saltus.attribution.regressions import SURE, Regressions
from saltus.basics import wording
from saltus.basics.arrays import Floats, Mask

_WORTH_NAMING = (0.05, 0.33)  # of the variance left: for the first column, and for a further one
_MOST_NAMED = 3
_TRIMMED = 0.025  # of each tail, where one side's regression may have had no rows
_LEAST_CORRELATION_CHANGE = 0.1


def describe_relation(
    regressions: Regressions, name: str, among: Collection[str], spell: Callable[[str], str]
) -> str | None:
    """The main change in its regression on those of `among` that predict it; None if there is none.

    `spell` says how one of its labels may be shown.
    """
    given = _predictors(regressions, name, among)
    if not given or regressions.change(name, given).z < SURE:
        return None
    same = f"for the same {wording.listing(given)}"
    by_sample, by_reference = regressions.fitted(name, given)
    numbers = numbers_of(regressions.samples, name)
    if numbers is None:
        return _of_labels(regressions, name, by_sample - by_reference, same, spell)

    is_present, is_sample = ~np.isnan(numbers), regressions.samples.is_sample
    sides = is_present & is_sample, is_present & ~is_sample
    if not all(side.any() for side in sides):
        return None
    response = regressions.responses[name][:, 0]
    moves = _trimmed((by_sample - by_reference)[is_present, 0])
    now, before = (
        _trimmed((response - fitted[:, 0])[side]).var() + 1e-12
        for fitted, side in zip((by_sample, by_reference), sides, strict=True)
    )
    # The three parts of the divergence between two normal regressions, doubled.
    of_level, of_shape = moves.mean() ** 2 / before, moves.var() / before
    of_spread = now / before - 1 - np.log(now / before)
    if of_level >= max(of_shape / 2, of_spread):  # a level that grows in proportion is one still
        shift = moves.mean() * np.ptp(numbers[is_present]) / np.ptp(response[is_present])
        amount = wording.exact(float(f"{abs(shift):.2g}"))
        return f"{same}, it is about {amount} {'higher' if shift > 0 else 'lower'}"
    if of_spread > of_shape:
        return f"{same}, it varies {np.sqrt(now / before):.2g} times as much"
    return _of_correlations(regressions, response, given, sides)


def _predictors(regressions: Regressions, name: str, among: Collection[str]) -> list[str]:
    """Its best neighbours, as far as each tells a good deal more."""
    given: list[str] = []
    left = regressions.unexplained(name, given)
    for neighbour in regressions.neighbours(name, among):
        less = regressions.unexplained(name, [*given, neighbour])
        if less < (1 - _WORTH_NAMING[bool(given)]) * left:
            given, left = [*given, neighbour], less
    return given[:_MOST_NAMED]


def _of_labels(
    regressions: Regressions, name: str, moves: Floats, same: str, spell: Callable[[str], str]
) -> str:
    has_label = regressions.responses[name] > 0
    changes = (moves * has_label.std(axis=0)).mean(axis=0)
    place = int(np.abs(changes).argmax())
    labels = [label for side in regressions.samples.sides for label in side.columns[name]]
    label = labels[int(has_label[:, place].argmax())]
    if abs(changes[place]) < np.std(moves[:, place]) * has_label[:, place].std() / 2:
        return f"{same}, its labels are shared out in another way"
    said = "missing" if label is None else wording.quoted(spell(label))
    way = "more" if changes[place] > 0 else "less"
    return f"{same}, {said} is {100 * abs(changes[place]):.2g} points {way} common"


def _of_correlations(
    regressions: Regressions, response: Floats, given: list[str], sides: tuple[Mask, Mask]
) -> str:
    samples = regressions.samples
    largest, said = (
        _LEAST_CORRELATION_CHANGE,
        f"it depends on {wording.listing(given)} in another way",
    )
    for place in np.flatnonzero(
        samples.encoding.is_score & np.isin(samples.encoding.owners, given)
    ):
        with np.errstate(invalid="ignore", divide="ignore"):
            now, before = (
                np.corrcoef(response[one], samples.features[one, place])[0, 1] for one in sides
            )
        if abs(now - before) > largest:
            other = wording.plain(samples.encoding.owners[place])
            largest = abs(now - before)
            said = f"its correlation with {other} went from {before:.2f} to {now:.2f}"
    return said


def _trimmed(values: Floats) -> Floats:
    cut = int(_TRIMMED * len(values))
    return np.sort(values)[cut : len(values) - cut]
