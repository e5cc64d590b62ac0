"""What the detector remembers of one column, as a record that compiled code can update."""

from functools import cache

import numpy as np

from saltus.basics.arrays import Array
from saltus.monitoring.detector import SPANS
from saltus.storage.archive import require


def new_memory(length: int) -> Array:
    """An array of one record, with room for `length` rows, which must be a power of two."""
    return np.zeros(1, _layout(length))


def saved_memory(saved: Array) -> Array:
    memory = new_memory(saved["values"].shape[1])
    require(saved.dtype == memory.dtype, "the fields of a monitor's memory")
    memory[:] = saved
    return memory


@cache
def _layout(length: int) -> np.dtype[np.void]:
    fields = [
        # The rows seen, with the reference's. The latest go round in the next three fields.
        ("seen", np.int64),
        ("values", np.float64, length),
        ("symbols", np.uint8, length),
        ("ranks", np.uint8, length),
        # Settings: the upper ends of the ranks' symbols, and 0 for never to adopt.
        ("rank_cuts", np.float64, 64),
        ("adopt_after", np.int64),
        # The mean number of rows between the excursions that chance may cause.
        ("rarity", np.float64),
        # By this share of its range, a level is on an excursion whatever its tail.
        ("wide_margin", np.float64),
        # Whether the reference is one that was taken from the stream.
        ("has_adopted", np.bool_),
        # The last alarm: the rows since (0 after a return), and what it found.
        ("changed_for", np.int64),
        ("changed_before", np.int64),  # `changed_for` as the last alarm found it
        ("span", np.int64),
        ("psi", np.float64),
        # The run of one value, or of gaps, that is under way; and the longest so far.
        ("last", np.float64),
        ("run", np.int64),
        ("longest_repeat", np.int64),
        ("longest_gap", np.int64),
        # How many levels are followed, of the value and its moving means. Each has a range, which
        # takes in the `lower` and `higher` extremes when they have `waited` long enough; and the
        # row at which an alarm, or what followed from it, last upset it.
        ("levels", np.int64),
        ("means", np.float64, len(SPANS)),
        ("low", np.float64, len(SPANS)),
        ("high", np.float64, len(SPANS)),
        ("lower", np.float64, len(SPANS)),
        ("higher", np.float64, len(SPANS)),
        ("waited", np.int64, len(SPANS)),
        ("upset_at", np.int64, len(SPANS)),
    ]
    return np.dtype(fields, align=True)
