"""The plain data from which densities are shown."""

from dataclasses import dataclass

from saltus.basics.arrays import Floats

TEXT_COLUMNS = 72  # the width of the chart in the terminal


@dataclass(frozen=True)
class Atom:
    """A value that has a probability of its own, with the limits of an interval for that."""

    value: float
    mass: float
    lower: float
    upper: float


@dataclass(frozen=True, eq=False)
class DensityOverview:
    """A distribution, for the terminal and for JSON.

    Attributes:
        count: How many values there are, the missing ones apart.
        missing: How many were missing.
        mean, std: Their mean and standard deviation.
        atoms: The atoms, heaviest first.
        quantiles: The value at each of some probabilities.
        edges: The edges of TEXT_COLUMNS equal bins over the range to show.
        bin_masses: The continuous part's mass in each bin, or None if there are only atoms.
    """

    count: int
    missing: int
    mean: float
    std: float
    atoms: tuple[Atom, ...]
    quantiles: dict[float, float]
    edges: Floats
    bin_masses: Floats | None


@dataclass(frozen=True, eq=False)
class DensityChart:
    """A distribution, for a plot.

    Attributes:
        low: The start of the range to show.
        high: Its end.
        top: The greatest height that must be in view.
        curve: None if there are only atoms.
        atoms: The atoms, heaviest first. Some may lie outside the range.
    """

    low: float
    high: float
    top: float
    curve: BandChart | None
    atoms: tuple[Atom, ...]


@dataclass(frozen=True, eq=False)
class BandChart:
    """A density's heights at the points `x`, with the limits of an interval around each."""

    x: Floats
    heights: Floats
    lower: Floats
    upper: Floats
