"""Which columns are worth comparing."""

import re

import numpy as np

from saltus.partitions.survey import Survey

_FEWEST_VALUES = 20  # with fewer, distinct values are no sign of anything
_KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uuid|guid|index)$)|[a-z](Id|ID)$")
_TIME_NAME = re.compile(r"(?i)timestamp|epoch|(^|[\W_])(ts|time|date|at)$")
_DATE = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|\d\d?/\d\d?/\d\d)([ T].*)?$"

IDENTIFIER = "an identifier: nearly every value is distinct"
TIMESTAMP = "a timestamp"


def reason_to_skip(name: str, survey: Survey) -> str | None:
    """Why a column's distribution says nothing, since fresh data must differ there."""
    return _of_numbers(name, survey) if survey.probe.is_numeric else _of_labels(survey)


def _of_numbers(name: str, survey: Survey) -> str | None:
    values = survey.probe.numbers
    if len(values) < _FEWEST_VALUES:
        return None
    if survey.low > 1e8 and _TIME_NAME.search(name):  # seconds or less since 1970
        return TIMESTAMP
    if values[0] % 1 or (values != np.rint(values)).any():
        return None
    distinct = np.mean(values[1:] > values[:-1])
    # Whole numbers drawn at random from so narrow a range would have met twice.
    crowded = len(values) ** 2 > 20 * (float(values[-1]) - float(values[0]))
    return (
        IDENTIFIER
        if (distinct == 1 and crowded) or (distinct > 0.95 and _KEY_NAME.search(name))
        else None
    )


def _of_labels(survey: Survey) -> str | None:
    labels = survey.probe.labels
    if len(labels) and labels.head(1000).str.contains(_DATE).to_numpy().mean() > 0.9:
        return TIMESTAMP
    if len(labels) < _FEWEST_VALUES:
        return None
    distinct = labels.n_unique() / len(labels)
    if distinct > 0.5 and labels.str.count_matches(" ", literal=True).to_numpy().mean() >= 3:
        return "free text"
    return IDENTIFIER if distinct > 0.95 else None
