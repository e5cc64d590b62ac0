"""A learned ratio's result: its divergence, the columns that carry it, and rules for where."""

import math

import numpy as np

from saltus.basics.arrays import Array
from saltus.basics.compute import serial_blas
from saltus.inference.measures import MEASURES, Measure
from saltus.inference.significance import LEVEL
from saltus.inference.views import View, combined
from saltus.partitions.subsample import spread_rows
from saltus.ratios.components import Components
from saltus.ratios.folds import units_of
from saltus.ratios.learned import Learned
from saltus.ratios.misfit import has_missed_structure
from saltus.ratios.rules import find_rules
from saltus.ratios.samples import TwoSamples
from saltus.ratios.scores import Scores
from saltus.ratios.shift import shift_view

_RESOLVABLE = 2.5  # nats; past this the overlap is too thin for a learned score to map
_SHARE_OF_LOG_ROWS = 0.4  # n rows show no more than log(n) nats, and fall short well before that
_SHUFFLED_ROWS = 1000
_COLUMNS_IN_RULES = 5
_SHARE_FOR_RULES = 0.02
_FEATURES_FOR_NEIGHBOURS = (2, 10)
_MANY_COLUMNS = 16
_WEIGHTS = (0.2, 0.8)  # the shares of the level: the learned ratio's, and the shift's


def joint_view(samples: TwoSamples, measure: Measure, rng: np.random.Generator) -> View:
    """The learned ratio's result. Among many columns, a shift too thin to learn shows too."""
    learned = CrossFit(Learned.fit(samples)).view(measure, rng)
    if samples.encoding.is_score.sum() < _MANY_COLUMNS:
        return learned
    features = samples.side_features
    units = [units_of(side, own, rng) for side, own in zip(samples.sides, features, strict=True)]
    components = Components.of(features, rng)
    shift = shift_view(samples.sides, units, components.vectors, components.whitened(), measure)
    both = combined([learned, shift], _WEIGHTS)
    if both.result.p_value >= LEVEL:
        return both.with_result(columns=dict.fromkeys(learned.result.columns, 0.0))
    if learned.result.p_value < LEVEL:
        return learned.with_result(p_value=both.result.p_value)
    return both.with_result(columns=_shares_of_shift(samples, features))


def _shares_of_shift(samples: TwoSamples, features: list[Array]) -> dict[str, float]:
    sample, reference = (
        np.average(own, axis=0, weights=side.weights)
        for side, own in zip(samples.sides, features, strict=True)
    )
    squares = (sample - reference) ** 2
    moves = {
        name: squares[samples.encoding.owners == name].sum() for name in samples.sides[0].columns
    }
    return _as_shares(moves)


def _as_shares(moves: dict[str, float]) -> dict[str, float]:
    total = sum(moves.values()) or 1
    return {name: float(moves[name] / total) for name in sorted(moves, key=lambda n: -moves[n])}


class CrossFit:
    """The divergence of a learned ratio's scores, both held out and seen in training."""

    def __init__(self, learned: Learned, may_leave_support: bool = True) -> None:
        """A joint law never leaves the support of its margins' product, whatever shuffles show."""
        self._learned = learned
        self._samples = learned.samples
        self._may_leave_support = may_leave_support
        self._scores = Scores(learned.samples.sides, learned.held_out, learned.seen)
        self._held_out = self._scores.held_out

    @serial_blas()
    def view(self, measure: Measure, rng: np.random.Generator) -> View:
        view = self._scores.view(measure)
        if view.result.p_value >= LEVEL:
            return view.with_result(
                # A change among pooled labels cannot show at all.
                lower_bound=view.result.lower_bound or self._samples.encoding.pools_labels,
                columns=dict.fromkeys(self._samples.sides[0].columns, 0.0),
            )
        ranked = self._shares(rng)
        leading = [name for name in ranked if ranked[name] > _SHARE_FOR_RULES][:_COLUMNS_IN_RULES]
        sizes, effect = self._held_out.pooled.counts.totals, self._held_out.effective.smooth_effect
        rules = find_rules(self._samples.sides, leading, sizes, measure, effect)
        rows = [side.weights_or_ones.sum() for side in self._samples.sides]
        leaves_support = view.result.lower_bound and self._may_leave_support
        return view.with_result(
            lower_bound=leaves_support or self._is_unresolved(list(ranked)),
            regions=[rule.out_of(rows) for rule in rules],
            columns=ranked,
            unlike_rows=self._scores.unlike_rows,
        )

    def _is_unresolved(self, ranked: list[str]) -> bool:
        """Is the change too large for these rows, among pooled labels, or beyond the learner?"""
        encoding = self._samples.encoding
        rows = self._held_out.pooled.counts.totals.min()
        _, high = self._scores.view(MEASURES["kl"]).result.interval
        may_exceed_rows = high > _SHARE_OF_LOG_ROWS * math.log(rows)
        is_too_large = may_exceed_rows or self._held_out.value(MEASURES["kl"]) > _RESOLVABLE
        if encoding.pools_labels or is_too_large:
            return True
        features = np.concatenate([np.flatnonzero(encoding.owners == name) for name in ranked])
        # Fine detail shows only among few features, where neighbours are near.
        counts = sorted({min(count, len(features)) for count in _FEATURES_FOR_NEIGHBOURS})
        return any(has_missed_structure(self._learned, features[:count]) for count in counts)

    def _shares(self, rng: np.random.Generator) -> dict[str, float]:
        """How much shuffling each column moves the scores, the largest first."""
        owners, values = self._samples.encoding.owners, self._samples.features
        values = values[spread_rows(len(values), _SHUFFLED_ROWS)]
        shuffled = rng.permutation(values)
        moves = dict.fromkeys(self._samples.sides[0].columns, 0.0)
        for scorer in self._learned.scorers:
            plain = np.tanh(scorer(values) / 2)
            for name in dict.fromkeys(owners[scorer.used]):
                mixed = np.where(owners == name, shuffled, values)
                moves[name] += float(np.mean((np.tanh(scorer(mixed) / 2) - plain) ** 2))
        return _as_shares(moves)
