"""A Kalman smoother for a function whose third derivative is white noise.

The state is the function's level, slope and curvature. Slope and curvature are measured with the
current step as the unit of length, so that steps of any size are alike to the arithmetic. Only
the level is observed. The backward pass is Durbin and Koopman's disturbance smoother.

The 3 by 3 algebra is written as loops, since a call to BLAS would cost more than the work.
"""

import numpy as np

from saltus.basics.arrays import Floats
from saltus.basics.compute import kernel

_STATE_SIZE = 3
#: The covariance that noise of unit intensity adds to the state over one step.
UNIT_COVARIANCE = np.array([[1 / 20, 1 / 8, 1 / 6], [1 / 8, 1 / 3, 1 / 2], [1 / 6, 1 / 2, 1]])
#: The variances of the first state, whose mean is flat at the first response.
PRIOR_VARIANCES = np.array([100.0, 10.0, 1.0])
_MIN_FREEDOM = 1e-12  # callers divide by the degrees of freedom


@kernel
def smooth(
    responses: Floats, weights: Floats, noise: Floats, step_ratios: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """Smooth noisy observations of the function, in linear time.

    Args:
        responses: The observed level at each point.
        weights: The inverse variance of each response.
        noise: The intensity of the noise over the step after each point.
        step_ratios: The length of the next step over the length of that one.

    Returns:
        The smoothed levels, and their variances; the squared size of each step's smoothed,
        standardised disturbance; and the model's expectation of that, its degrees of freedom.
    """
    innovations, precisions, gains = _filter(responses, weights, noise, step_ratios)

    fitted = np.empty(len(responses))
    variances = np.empty(len(responses))
    disturbances = np.empty(len(responses))
    freedom = np.empty(len(responses))
    # What the later responses say about the state: Durbin and Koopman's r, and its variance N.
    score = np.zeros(_STATE_SIZE)
    information = np.zeros((_STATE_SIZE, _STATE_SIZE))
    transition = np.zeros((_STATE_SIZE, _STATE_SIZE))
    transposed = transition.T
    scratch = np.empty((_STATE_SIZE, _STATE_SIZE))

    for point in range(len(responses) - 1, -1, -1):
        _set_transition(transition, step_ratios[point])
        observed = 0.0
        expected = 0.0
        for row in range(_STATE_SIZE):
            for column in range(_STATE_SIZE):
                added = _added_covariance(transition, noise[point], row, column)
                observed += added * score[row] * score[column]
                expected += added * information[row, column]
        disturbances[point] = observed
        freedom[point] = max(expected, _MIN_FREEDOM)

        _propagate(transposed, score, information, scratch)
        weighted_residual = innovations[point] * precisions[point]
        for row in range(_STATE_SIZE):
            weighted_residual -= gains[point, row] * score[row]
        fitted[point] = responses[point] - weighted_residual / weights[point]

        score[0] += weighted_residual
        explained = _add_information(information, gains[point], precisions[point], scratch[0])
        variances[point] = (1 - explained / weights[point]) / weights[point]
    return fitted, variances, disturbances, freedom


@kernel
def _filter(
    responses: Floats, weights: Floats, noise: Floats, step_ratios: Floats
) -> tuple[Floats, Floats, Floats]:
    """The forward pass: each point's innovation, the inverse of its variance, and the gain."""
    innovations = np.empty(len(responses))
    precisions = np.empty(len(responses))
    gains = np.empty((len(responses), _STATE_SIZE))
    mean = np.zeros(_STATE_SIZE)
    mean[0] = responses[0]
    covariance = np.zeros((_STATE_SIZE, _STATE_SIZE))
    for row in range(_STATE_SIZE):  # `np.diag` is slow to compile
        covariance[row, row] = PRIOR_VARIANCES[row]
    transition = np.zeros((_STATE_SIZE, _STATE_SIZE))
    scratch = np.empty((_STATE_SIZE, _STATE_SIZE))

    for point in range(len(responses)):
        # Condition on this response.
        innovations[point] = responses[point] - mean[0]
        precisions[point] = 1 / (covariance[0, 0] + 1 / weights[point])
        for row in range(_STATE_SIZE):
            gains[point, row] = covariance[0, row] * precisions[point]
            mean[row] += gains[point, row] * innovations[point]
        for row in range(_STATE_SIZE):
            for column in range(_STATE_SIZE):
                explained = gains[point, row] * gains[point, column] / precisions[point]
                covariance[row, column] -= explained

        # Predict the next state.
        _set_transition(transition, step_ratios[point])
        _propagate(transition, mean, covariance, scratch)
        for row in range(_STATE_SIZE):
            for column in range(_STATE_SIZE):
                covariance[row, column] += _added_covariance(transition, noise[point], row, column)
    return innovations, precisions, gains


@kernel
def _set_transition(transition: Floats, step_ratio: float) -> None:
    """Fill the upper triangle: a Taylor step, then a change to the next step's units."""
    transition[0, 0] = 1.0
    transition[0, 1] = 1.0
    transition[0, 2] = 0.5
    transition[1, 1] = step_ratio
    transition[1, 2] = step_ratio
    transition[2, 2] = step_ratio * step_ratio


@kernel
def _added_covariance(transition: Floats, noise: float, row: int, column: int) -> float:
    """One entry of the covariance that a step adds, in the next step's units."""
    # The transition's diagonal is the change of units.
    entry = noise * UNIT_COVARIANCE[row, column]
    return float(entry * transition[row, row] * transition[column, column])


@kernel
def _propagate(transform: Floats, vector: Floats, matrix: Floats, scratch: Floats) -> None:
    """In place, vector = transform @ vector and matrix = transform @ matrix @ transform.T."""
    level, slope, curvature = vector[0], vector[1], vector[2]
    for row in range(_STATE_SIZE):
        vector[row] = _row_times(transform, row, level, slope, curvature)
        for column in range(_STATE_SIZE):
            scratch[row, column] = _row_times(
                transform, row, matrix[0, column], matrix[1, column], matrix[2, column]
            )
    for row in range(_STATE_SIZE):
        for column in range(row, _STATE_SIZE):
            entry = _row_times(transform, column, scratch[row, 0], scratch[row, 1], scratch[row, 2])
            matrix[row, column] = entry
            matrix[column, row] = entry


@kernel
def _row_times(matrix: Floats, row: int, first: float, second: float, third: float) -> float:
    """The dot product of one row of a matrix with three numbers."""
    return float(matrix[row, 0] * first + matrix[row, 1] * second + matrix[row, 2] * third)


@kernel
def _add_information(information: Floats, gain: Floats, precision: float, scratch: Floats) -> float:
    """In place, N = L.T @ N @ L + precision * Z.T @ Z, where Z = [1, 0, 0] and L = I - gain Z.

    It returns the variance of the weighted residual, Durbin and Koopman's D.
    """
    level_information = precision
    for row in range(_STATE_SIZE):
        scratch[row] = _row_times(information, row, gain[0], gain[1], gain[2])
        level_information += scratch[row] * gain[row]
    for row in range(_STATE_SIZE):
        information[0, row] -= scratch[row]
        information[row, 0] -= scratch[row]
    information[0, 0] += level_information
    return level_information
