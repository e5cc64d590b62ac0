"""The sequences of steps a_n and bandwidths h_n."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from saltus.basics.arrays import Floats
from saltus.densities.values import require_positive, vectorised
from saltus.errors import InputError

type Sequence = Callable[[Any], Any]

_MAX_BANDWIDTH = 1e305  # leaves room below the largest float for a kernel's radius


@dataclass(frozen=True)
class Power:
    """The sequence c * n ** -p, for n = 1, 2, ...

    Args:
        c: The first term.
        p: The rate of decay. Zero gives a constant sequence.

    Raises:
        InputError: If `c` is not a positive number, or `p` is not a finite one.

    Examples:
        >>> import saltus
        >>> saltus.Power(2, 0.5)(16)
        0.5
    """

    c: float
    p: float

    def __post_init__(self) -> None:
        require_positive("c", self.c)
        if not (isinstance(self.p, Real) and math.isfinite(self.p)):
            raise InputError(f"p must be a finite number; got {self.p!r}")

    def __call__(self, n: Any) -> Any:
        """The term at `n`, which may be a number or an array."""
        return self.c * n ** -float(self.p)


def as_sequence(sequence: Sequence | float, argument: str) -> Sequence:
    """A sequence as it is, or a plain number as a constant sequence."""
    if callable(sequence):
        return sequence
    require_positive(argument, sequence)
    return Power(sequence, 0)


def step_terms(step: Sequence, first_n: int, count: int) -> Floats:
    """`count` steps from n = `first_n`. Raises InputError unless all lie in (0, 1]."""
    return _checked_terms(step, first_n, count, "step", 1.0, "lie in (0, 1], by condition A1")


def bandwidth_terms(bandwidth: Sequence, first_n: int, count: int) -> Floats:
    """`count` bandwidths from n = `first_n`. Raises InputError unless positive and finite."""
    rule = "be positive and finite"
    return _checked_terms(bandwidth, first_n, count, "bandwidth", _MAX_BANDWIDTH, rule)


def _checked_terms(
    sequence: Sequence, first_n: int, count: int, argument: str, largest: float, rule: str
) -> Floats:
    if isinstance(sequence, Power):
        terms = _power_terms(sequence, first_n, count)
        to_check = terms[[0, -1]]  # a power is monotone
    else:
        n = np.arange(first_n, first_n + count, dtype=np.float64)
        terms = vectorised(sequence, argument)(n)
        to_check = terms

    if np.all((to_check > 0) & (to_check <= largest)):
        return terms
    is_valid = (terms > 0) & (terms <= largest)
    bad = int(np.argmin(is_valid))
    raise InputError(f"{argument} must {rule}, but it is {terms[bad]:g} at n = {first_n + bad}")


def _power_terms(power: Power, first_n: int, count: int) -> Floats:
    """c * n ** -p, computed in place since it is a large part of the cost of an update."""
    c = float(power.c)
    p = float(power.p)
    if p == 0:
        return np.full(count, c)

    terms = np.arange(first_n, first_n + count, dtype=np.float64)
    if p == 1:
        return np.divide(c, terms, out=terms)
    with np.errstate(over="ignore", under="ignore"):  # the caller refuses such terms
        np.power(terms, -p, out=terms)
        terms *= c
    return terms
