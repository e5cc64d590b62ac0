"""What a change does to a model's figures."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from saltus.attribution.expectation import MUCH_OUTSIDE, Reweighting
from saltus.attribution.task import Task, is_known
from saltus.basics import wording
from saltus.basics.arrays import Mask
from saltus.basics.compute import serial_blas
from saltus.basics.strict_json import finite_or_none
from saltus.counting.row_sample import RowSample
from saltus.errors import InputError
from saltus.partitions.subsample import spread_rows
from saltus.ratios.joint import MIN_ROWS

FIGURE_NAMES = {
    "accuracy": "accuracy",
    "auc": "AUC",
    "log_loss": "log loss",
    "brier": "the Brier score",
    "mae": "MAE",
    "rmse": "RMSE",
    "mean": "the target's mean",
}
_FEWEST_KNOWN = 50  # rows of the reference
_MOST_VALUES = 2**20  # of a side's rows, times their columns
_NEARLY_ALL = 0.99


@dataclass(frozen=True, repr=False, kw_only=True)
class Impact:
    """One figure of a model, such as its accuracy. `str` gives it as a sentence.

    Attributes:
        name: "accuracy", "auc", "log_loss", "brier", "mae", "rmse" or "mean".
        reference: The figure in the reference.
        expected: What it would be in the sample, if only the mix of rows had changed.
        interval: Where the sample's figure would then lie, in 95% of samples.
        observed: The figure in those of the sample's rows that have a target; None if none has.
        from_mix: The part of the change that the mix of rows accounts for. If there is an
            `observed`, it is of those rows.
        from_target: The rest of the observed change; None without `observed`.
        is_surprising: Whether that rest is more than chance explains.
        mostly: The feature whose change does most of `from_mix`, if one does.
        outside: The share of the sample that the reference has next to nothing like.
        labelled: The share of the sample that has a target, and any prediction.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> before, after = rng.normal(0, 1, 5000), rng.normal(0.5, 1, 5000)
        >>> reference = {"debt": before, "default": before + rng.normal(size=5000) > 1}
        >>> rate = saltus.compare({"debt": after}, reference, target="default").impact["mean"]
        >>> round(rate.reference, 1), round(rate.expected, 1), rate.observed
        (0.2, 0.4, None)

    References:
        Robins, Rotnitzky and Zhao (1994). Estimation of regression coefficients when some
        regressors are not always observed. JASA 89, 846-866.
    """

    name: str
    reference: float
    expected: float
    interval: tuple[float, float]
    observed: float | None
    from_mix: float
    from_target: float | None
    is_surprising: bool
    mostly: str | None
    outside: float
    labelled: float
    #: Whether it is a share, whose changes are told in points.
    is_share: bool

    def __repr__(self) -> str:
        name = FIGURE_NAMES[self.name]
        low, high = map(self._level, self.interval)
        if self.outside > MUCH_OUTSIDE:
            seen = "" if self.observed is None else f"; it is {self._level(self.observed)}"
            return (
                f"{self.outside:.0%} of the sample lies outside the reference, so {name}, which "
                f"was {self._level(self.reference)}, might be anywhere from {low} to {high}{seen}"
            )
        if self.observed is None or self.from_target is None:
            cause = f", mostly because of {wording.plain(self.mostly)}" if self.mostly else ""
            before, after = self._level(self.reference), self._level(self.expected)
            return f"{name} was {before}, and is expected to be {after} ({low} to {high}){cause}"
        return self._split(name, self.observed - self.reference, self.from_target)

    def to_dict(self) -> dict[str, Any]:
        """The figure as strict JSON values; an infinite end becomes None."""
        record = vars(self) | {"interval": [*map(finite_or_none, self.interval)]}
        return record | {"text": str(self)}

    def _split(self, name: str, change: float, from_target: float) -> str:
        def part(amount: float) -> str:
            """Signed, if the parts pull apart."""
            are_opposed = self.from_mix * from_target < 0
            sign = "up " if amount > 0 else "down "
            return (sign if are_opposed else "") + self._amount(amount)

        moved = f"{'rose' if change > 0 else 'fell'} {self._amount(change)}"
        if self.is_share:
            moved += " points"
        if self.labelled <= _NEARLY_ALL:
            moved += f" in the {self.labelled:.0%} of rows where it is known"
        of_mix = f"{part(self.from_mix)} from the mix of rows"
        if self.mostly:
            of_mix += f", mostly {wording.plain(self.mostly)}"
        if not self.is_surprising:
            return f"{name} {moved}: {of_mix}; chance could explain the rest"
        of_target = f"{part(from_target)} because the target behaves differently"
        return f"{name} {moved}: {of_mix}, and {of_target}"

    def _level(self, value: float) -> str:
        if math.isinf(value):
            return "any size"
        return wording.percent(value) if self.is_share else wording.digits(value, self.reference)

    def _amount(self, change: float) -> str:
        if self.is_share:
            return wording.digits(100 * abs(change), min(100 * self.reference, 10))
        return wording.digits(abs(change), self.reference)


@dataclass(frozen=True, eq=False)
class Side:
    """Some of a table's rows with all their columns, and its figures, which may be of more rows."""

    rows: RowSample
    figures: dict[str, float]


def estimate_impact(
    task: Task, sample: Side, reference: Side, dependence: str
) -> dict[str, Impact]:
    """Raises an `InputError` if the rows are too few."""
    target, prediction = task.outcomes(sample.rows)
    rows = _some(sample.rows, is_known(prediction))
    known = _some(reference.rows, is_known(*task.outcomes(reference.rows)))
    if len(rows) < MIN_ROWS or len(known) < _FEWEST_KNOWN:
        raise InputError(
            f"the impact on a model needs {MIN_ROWS} rows of the sample, and {_FEWEST_KNOWN} of "
            f"the reference that have {wording.listing(task.columns)}; got {len(rows):,} and "
            f"{len(known):,}"
        )
    with_target = _some(sample.rows, is_known(target, prediction))
    labelled = float(is_known(target, prediction).mean())
    observed = sample.figures if len(with_target) >= MIN_ROWS else {}

    with serial_blas():
        for_all = Reweighting(task, rows, known, dependence)
        is_partial = bool(observed) and labelled <= _NEARLY_ALL * is_known(prediction).mean()
        for_some = Reweighting(task, with_target, known, dependence) if is_partial else None
        impacts = {}
        for figure in task.figures:
            if figure.name not in reference.figures:  # a segment may have one class
                continue
            before, now = reference.figures[figure.name], observed.get(figure.name)
            expected = for_all.expected(figure)
            alike = for_some.expected(figure) if for_some and now is not None else expected
            levels = before + np.array([expected.change, expected.low, expected.high])
            after, low, high = np.clip(levels, figure.low, figure.high).tolist()
            impacts[figure.name] = Impact(
                name=figure.name,
                reference=before,
                expected=after,
                interval=(low, high),
                observed=now,
                from_mix=alike.change,
                from_target=None if now is None else now - before - alike.change,
                is_surprising=now is not None and not alike.low <= now - before <= alike.high,
                mostly=alike.mostly,
                outside=for_all.outside,
                labelled=labelled,
                is_share=figure.high == 1 and figure.name != "brier",
            )
    return impacts


def _some(rows: RowSample, is_usable: Mask) -> RowSample:
    usable = np.flatnonzero(is_usable)
    return rows.take(usable[spread_rows(len(usable), _MOST_VALUES // len(rows.columns))])
