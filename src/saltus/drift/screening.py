"""Which columns are worth comparing."""

import re

import numpy as np

from saltus.counting.keys import has_key_name
from saltus.counting.pilot import Pilot
from saltus.sources.columns import DESCRIPTIONS, Kind

_FEWEST_VALUES = 20  # with fewer, distinct values are no sign of anything
_NEARLY_ALL = 0.95
_INDEX_NAME = re.compile(r"(?i)(^|[\W_])index$")
_TIME_NAME = re.compile(r"(?i)timestamp|epoch|(^|[\W_])(ts|time|date|at)$")

IDENTIFIER = "an identifier: nearly every value is distinct"
REPEATED_KEY = "an identifier, with several rows to each"
TIMESTAMP = "a timestamp"


def reason_of_kind(kind: Kind) -> str | None:
    """Why a column of this kind cannot be compared."""
    if kind in ("numeric", "categorical"):
        return None
    return TIMESTAMP if kind == "timestamp" else f"it holds {DESCRIPTIONS[kind]}"


def reason_to_skip(name: str, pilot: Pilot, rows: int) -> str | None:
    """Why a column's distribution says nothing, since fresh data must differ there."""
    return _of_numbers(name, pilot) if pilot.subsample.is_numeric else _of_labels(pilot, rows)


def _of_numbers(name: str, pilot: Pilot) -> str | None:
    values = pilot.subsample.numbers
    if len(values) < _FEWEST_VALUES:
        return None
    if pilot.low > 1e8 and _TIME_NAME.search(name):  # seconds or less since 1970
        return TIMESTAMP
    if not pilot.subsample.is_whole:
        return None
    share_distinct = np.mean(values[1:] > values[:-1])
    # Whole numbers drawn at random from so narrow a range would have met twice.
    is_crowded = len(values) ** 2 > 20 * (float(values[-1]) - float(values[0]))
    if share_distinct == 1 and is_crowded:
        return IDENTIFIER
    is_named = has_key_name(name) or _INDEX_NAME.search(name)
    return IDENTIFIER if share_distinct > _NEARLY_ALL and is_named else None


def _of_labels(pilot: Pilot, rows: int) -> str | None:
    subsample = pilot.subsample
    labels = subsample.labels
    if len(labels) < _FEWEST_VALUES or pilot.labels is None:
        return None
    share_distinct = subsample.distinct_count / len(labels)
    if share_distinct > 0.5 and labels.str.count_matches(" ", literal=True).to_numpy().mean() >= 3:
        return "free text"
    # A subsample of a long table may meet no label twice, though all of them repeat.
    present = rows * len(labels) / len(subsample.values)
    return IDENTIFIER if pilot.labels.distinct > _NEARLY_ALL * present else None
