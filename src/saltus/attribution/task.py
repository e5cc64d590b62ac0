"""What a target and a prediction are, and so which figures they have."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from saltus.attribution import figures
from saltus.attribution.figures import Figure
from saltus.basics import wording
from saltus.basics.arrays import Floats, Mask
from saltus.counting.row_sample import RowSample
from saltus.errors import InputError
from saltus.partitions import hashing
from saltus.sources.columns import Column, is_missing

_FIGURES = {
    "score": figures.OF_A_SCORE,
    "ranking": (figures.AUC,),
    "labels": (figures.ACCURACY,),
    "grades": (figures.ACCURACY, *figures.OF_A_REGRESSION),
    "regression": figures.OF_A_REGRESSION,
    "rate": (figures.RATE,),
    "mean": (figures.MEAN,),
}
_BACKWARDS = 0.4  # an AUC that chance does not explain, even for a useless probability
_MOST_GRADES = 100  # whole numbers with no more values may be classes


@dataclass(frozen=True)
class Task:
    """It is settled on the reference, and saved with it."""

    target: str
    prediction: str | None
    kind: str
    #: The target's two values, if one of them is to count as 1: that is the second.
    classes: list[Any]

    @classmethod
    def of(cls, rows: RowSample, target: str, prediction: str | None) -> Task:
        """Raises an `InputError` if these columns have no figures."""
        values = _distinct(rows.columns[target])
        if len(values) < 2:
            raise InputError(
                f"target: {target!r} has {'one value' if values else 'no values'} in the "
                "reference; it needs two at least"
            )
        kind = _kind_of(values, None if prediction is None else _distinct(rows.columns[prediction]))
        if kind is None:
            if isinstance(values[0], str) and len(values) > 2:
                raise InputError(
                    f"target: {target!r} has {len(values):,} labels, so it needs a prediction of "
                    "those; a score or a mean is only for a target of two"
                )
            raise InputError(
                f"prediction: {prediction!r} holds no score, and no value of {target!r}"
            )
        task = cls(target, prediction, kind, values if kind in ("score", "ranking", "rate") else [])
        # A score is of the class that it predicts, as a credit score is of those who repay.
        least_auc = 0.5 if kind == "ranking" else _BACKWARDS
        is_of_first = task.measure(rows).get("auc", 1) < least_auc
        return replace(task, classes=values[::-1]) if is_of_first else task

    @property
    def figures(self) -> tuple[Figure, ...]:
        return _FIGURES[self.kind]

    @property
    def columns(self) -> list[str]:
        return [self.target, *filter(None, [self.prediction])]

    def outcomes(self, rows: RowSample) -> tuple[Floats, Floats]:
        """Each row's target and prediction as numbers, which are NaN if they are missing."""
        target = np.full(len(rows), np.nan)
        if self.target in rows.columns:
            target = self._coded(rows, self.target)
        if self.prediction is None:
            return target, np.zeros(len(rows))
        prediction = self._coded(rows, self.prediction)
        if self.kind == "score" and np.any((prediction < 0) | (prediction > 1)):
            raise InputError(
                f"prediction: {self.prediction!r} lies between 0 and 1 in the reference, but not "
                "in the sample; give it on the same scale"
            )
        return target, prediction

    def measure(self, rows: RowSample) -> dict[str, float]:
        """Each figure that exists, on the rows that have both columns."""
        target, prediction = self.outcomes(rows)
        is_whole = is_known(target, prediction)
        weights = rows.weights_or_ones[is_whole]
        if not len(weights):
            return {}
        arguments = target[is_whole], prediction[is_whole], weights / weights.sum()
        values = {figure.name: figure.formula(*arguments)[0] for figure in self.figures}
        return {name: value for name, value in values.items() if np.isfinite(value)}

    def _coded(self, rows: RowSample, name: str) -> Floats:
        """A label is its hash; but one of the target's two `classes` is 0 or 1."""
        values = _plain(rows.columns[name])
        is_binary = name == self.target and bool(self.classes)
        if isinstance(values, np.ndarray) and not is_binary:
            return values
        new = [value for value in _distinct(values) if value not in self.classes]
        if new and self.kind != "labels":
            shown = wording.quoted(new[0]) if isinstance(new[0], str) else wording.exact(new[0])
            raise InputError(
                f"the sample's {name!r} holds {shown}, unlike the reference's; "
                "mend it, or leave it empty"
            )
        if isinstance(values, np.ndarray):
            return np.where(np.isnan(values), np.nan, values == self.classes[1])
        codes = (
            (values == self.classes[1]).to_numpy() if is_binary else hashing.of_labels(values) >> 12
        )
        return np.where(is_missing(values), np.nan, codes).astype(np.float64)


def is_known(*columns: Floats) -> Mask:
    return np.asarray(np.isfinite(columns).all(axis=0))


def _plain(column: Column) -> Column:
    """Numbers as floats, and truths as 1 and 0."""
    if isinstance(column, np.ndarray):
        return column.astype(np.float64)
    if not column.drop_nulls().is_in(["true", "false"]).all():
        return column
    return np.asarray((column == "true").cast(float).fill_null(np.nan).to_numpy())


def _distinct(column: Column) -> list[Any]:
    values = _plain(column)
    if isinstance(values, np.ndarray):
        return list(np.unique(values[np.isfinite(values)]).tolist())
    return sorted(values.drop_nulls().unique().sort(), key=str.casefold)


def _kind_of(targets: list[Any], predictions: list[Any] | None) -> str | None:
    is_numeric = not isinstance(targets[0], str)
    if predictions is None:
        is_rate = targets == [0, 1] or (len(targets) == 2 and not is_numeric)
        return "rate" if is_rate else "mean" if is_numeric else None
    if not predictions:
        return None
    if isinstance(predictions[0], str):
        return None if set(predictions).isdisjoint(targets) else "labels"
    if len(targets) == 2:
        if len(predictions) <= 2 and set(predictions) <= set(targets):
            return "labels"
        return "score" if predictions[0] >= 0 and predictions[-1] <= 1 else "ranking"
    if not is_numeric:
        return None
    is_graded = len(targets) <= _MOST_GRADES and set(predictions) <= set(targets)
    return "grades" if is_graded else "regression"
