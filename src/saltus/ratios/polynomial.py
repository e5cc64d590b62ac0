"""A sparse logistic model on products of features, which is exact for normal distributions.

A term is the product of two factors, and the factors are the constant, each feature, and each
normal score's centred square. Terms are added by forward selection: each round gives every unused
term a score test, keeps the discoveries, and refits.

The limits here bound the time. The other numbers are chosen: see `benchmarks/constants.py`.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, expit

from saltus.basics.arrays import Array, Floats, Ints, Mask
from saltus.inference.logistic import DenseDesign, fit_logistic

_MAX_ROUNDS = 5
_MAX_TERMS = 250
_RIDGE = 0.02

# The families in which terms are tested: a single factor, a product of two features, and a product
# of degree three or four.
_NOT_TESTED, _MAIN_EFFECT, _INTERACTION, _HIGHER_ORDER = range(4)
# Lenient, because the estimate can be corrected for a needless term, but not for a missing one.
_FALSE_DISCOVERY_RATES = {_MAIN_EFFECT: 0.5, _INTERACTION: 0.5, _HIGHER_ORDER: 0.2}
_HIGHER_ORDER_LEAD = 2  # its statistic must be this many times that of any new term of lower order

_VARIANCE_DISCOUNT = 0.7  # partly offsets the upward bias of taking the larger of two variances
_LEAST_VARIANCE = 1e-6  # for a term that touches no row

_LARGEST_COSINE = 0.9  # a direction that is closer to one score repeats it, and only costs time


@dataclass(frozen=True, eq=False)
class Polynomial:
    """A log ratio: the sum of coefficients * factors[:, pairs[0]] * factors[:, pairs[1]]."""

    is_score: Mask  # which features are normal scores; the others are indicators
    pairs: Ints  # a column for each term, with the indices of its two factors
    coefficients: Floats

    @classmethod
    def fit(
        cls, features: Array, is_score: Mask, labels: Mask, weights: Array, leading: int
    ) -> Polynomial:
        """Add the terms that the residuals call for and refit, until they call for none.

        The last `leading` features and their squares come first, as they may stand for many terms.
        """
        factors = _factors(features, is_score)
        squared_factors = factors * factors
        families = _term_families(is_score)
        successes = weights * labels

        pairs = np.zeros((2, 1), int)  # the intercept
        coefficients = np.zeros(1)
        odds: Array = np.zeros(len(labels), np.float32)
        for round_ in range(_MAX_ROUNDS):
            statistics = _score_statistics(factors, squared_factors, odds, labels, weights)
            families[pairs[0], pairs[1]] = _NOT_TESTED
            room = _MAX_TERMS - len(coefficients)
            new_pairs = _select_terms(statistics, families)[:, :room]
            if leading and not round_:
                own = np.append(*(one[-leading:] for one in _score_factors(is_score)))
                new_pairs = np.array([np.zeros_like(own), own])
            if not new_pairs.size:
                break
            pairs = np.hstack([pairs, new_pairs])
            design = DenseDesign(factors[:, pairs[0]] * factors[:, pairs[1]], _RIDGE)
            start = np.append(coefficients, np.zeros(new_pairs.shape[1]))
            coefficients = fit_logistic(design, successes, weights, start)
            odds = design.log_odds(coefficients)
        return cls(is_score, pairs, coefficients)

    def __call__(self, features: Array) -> Array:
        """The log ratio of each row, as a quadratic form in the factors that are in use."""
        used_factors, renumbered = np.unique(self.pairs, return_inverse=True)
        left, right = renumbered.reshape(self.pairs.shape)
        form = np.zeros((len(used_factors), len(used_factors)), np.float32)
        form[left, right] = self.coefficients
        # The factors of only those features that are in use, which come in the same order.
        is_used = self.used
        is_kept = np.concatenate([[True], is_used, is_used[self.is_score]])
        factors = _factors(features.compress(is_used, axis=1), self.is_score[is_used])
        factors = factors.take(np.cumsum(is_kept)[used_factors] - 1, axis=1)
        return np.asarray(np.einsum("ij,ij->i", factors @ form, factors))

    @property
    def used(self) -> Mask:
        """Which features its terms involve."""
        features = np.arange(len(self.is_score))
        no_feature = [-1]  # for the constant
        feature_of_factor = np.concatenate([no_feature, features, features[self.is_score]])
        return np.isin(features, feature_of_factor[self.pairs])

    def directions(self) -> Array:
        """Columns of loadings on the features, the most promising first.

        They are the model's slope, and then the scores by their part in it.
        Indicators have no loadings.
        """
        form = self._symmetric_form()
        single = _scores_by_importance(form, self.is_score)
        oblique = _oblique_slope(form, self.is_score)
        loadings = np.hstack([oblique, single])
        directions = np.zeros((len(self.is_score), loadings.shape[1]), np.float32)
        directions[self.is_score] = loadings
        return directions

    def _symmetric_form(self) -> Floats:
        """The matrix A for which the log ratio is f'Af / 2, where f holds all the factors."""
        size = len(_factor_degrees(self.is_score))
        upper = np.zeros((size, size))
        upper[self.pairs[0], self.pairs[1]] = self.coefficients
        return upper + upper.T


def _factors(features: Array, is_score: Mask) -> Array:
    """The constant, each feature, and each score's centred square."""
    ones = np.ones((len(features), 1), np.float32)
    centred_squares = (features[:, is_score] ** 2 - 1) / 2
    return np.hstack([ones, features, centred_squares])


def _factor_degrees(is_score: Mask) -> Ints:
    return np.repeat([0, 1, 2], [1, len(is_score), int(is_score.sum())])


def _score_factors(is_score: Mask) -> tuple[Ints, Ints]:
    """The indices, among the factors, of the scores and of their squares."""
    scores = 1 + np.flatnonzero(is_score)
    squares = np.flatnonzero(_factor_degrees(is_score) == 2)
    return scores, squares


def _term_families(is_score: Mask) -> Ints:
    """The family of each pair of factors, in the upper triangle."""
    degrees = _factor_degrees(is_score)
    term_degrees = degrees[:, None] + degrees
    families = np.where(term_degrees == 2, _INTERACTION, _HIGHER_ORDER)
    families[0] = _MAIN_EFFECT
    families[0, 0] = _NOT_TESTED  # the intercept is always in the model
    # An indicator is its own square, and a score's square is a factor already.
    features = np.flatnonzero(degrees == 1)
    families[features, features] = _NOT_TESTED
    return np.triu(families)


def _score_statistics(
    factors: Array, squared_factors: Array, odds: Array, labels: Mask, weights: Array
) -> Array:
    """For each pair of factors, the score statistic for adding their product to the model."""
    probabilities = expit(odds)
    residuals = weights * (labels - probabilities)
    gradients = factors.T @ (factors * residuals[:, None])

    # Squared residuals guard against a wrong model, and the model's variance against rare events.
    model_variances = weights**2 * probabilities * (1 - probabilities)
    row_variances = np.maximum(model_variances, residuals**2)
    variances = squared_factors.T @ (squared_factors * row_variances[:, None])
    return np.asarray(gradients**2 / (_VARIANCE_DISCOUNT * variances + _LEAST_VARIANCE))


def _select_terms(statistics: Array, families: Ints) -> Ints:
    """The pairs of factors to add in this round, as columns."""
    main_effects = _discoveries(statistics, families, _MAIN_EFFECT)
    interactions = _discoveries(statistics, families, _INTERACTION)
    lower_order = np.concatenate([main_effects, interactions])

    # Higher terms often only echo lower ones, so they wait until those have been fitted.
    higher_order = _discoveries(statistics, families, _HIGHER_ORDER)
    strongest_lower = statistics.flat[lower_order].max(initial=0)
    stands_out = statistics.flat[higher_order] > _HIGHER_ORDER_LEAD * strongest_lower

    chosen = np.concatenate([lower_order, higher_order[stands_out]])
    return np.array(np.unravel_index(chosen, families.shape))


def _discoveries(statistics: Array, families: Ints, family: int) -> Ints:
    """The flat indices that Benjamini and Hochberg's rule selects in a family, strongest first."""
    members = np.flatnonzero(families == family)
    order = np.argsort(-statistics.flat[members], kind="stable")
    strongest = members[order[:_MAX_TERMS]]
    p_values = chdtrc(1, statistics.flat[strongest])
    ranks = np.arange(1, len(strongest) + 1)
    critical_values = _FALSE_DISCOVERY_RATES[family] * ranks / len(members)
    last_passing_rank = ranks[p_values < critical_values].max(initial=0)
    return strongest[:last_passing_rank]


def _scores_by_importance(form: Floats, is_score: Mask) -> Floats:
    """A unit column for each score, by the total size of the coefficients that involve it."""
    scores, squares = _score_factors(is_score)
    importance = np.abs(form[scores]).sum(axis=1) + np.abs(form[squares]).sum(axis=1)
    order = np.argsort(-importance, kind="stable")
    return np.eye(len(scores))[:, order]


def _oblique_slope(form: Floats, is_score: Mask) -> Floats:
    """The linear part as one column, if it mixes several scores; or else none."""
    scores, _ = _score_factors(is_score)
    slope = form[0, scores]
    is_oblique = np.abs(slope).max(initial=0) < _LARGEST_COSINE * np.linalg.norm(slope)
    return np.asarray(slope[:, None][:, [is_oblique]])
