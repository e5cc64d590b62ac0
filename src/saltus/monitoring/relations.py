"""Watch how two columns relate, by the cell of their joint table in which each row falls."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import ndtri, rel_entr

from saltus.basics.arrays import Floats, Ints
from saltus.basics.compute import in_threads
from saltus.counting.marginals import Marginal
from saltus.monitoring.priming import Settings
from saltus.monitoring.symbols import Symbols
from saltus.monitoring.watcher import Watcher
from saltus.partitions.cells import equal_groups
from saltus.sources.columns import Column

MAX_RELATIONS = 45  # all pairs of ten columns
_GROUPS = 5  # of each column, so that the cells are about as many as a column's symbols
_RANKING_ROWS = 5000

_SCORES = ndtri((np.arange(_GROUPS) + 0.5) / _GROUPS)
#: Cells are numbered by the product of their normal scores, so that a change of correlation is a
#: shift of that number. Any other change shows in single cells.
_NUMBERS = np.argsort(np.argsort(np.outer(_SCORES, _SCORES), axis=None, kind="stable")).astype(
    float
)


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column's values in a few groups. It keeps its own axis, as the column may adopt another."""

    marginal: Marginal

    @cached_property
    def _of_cell(self) -> Ints:
        symbols = Symbols.of(self.marginal)
        groups = equal_groups(symbols.counts, _GROUPS)
        return np.asarray(groups[symbols.of_cell])

    def groups(self, values: Column) -> Ints:
        return np.asarray(self._of_cell[self.marginal.axis.locate_column(values)])


@dataclass(eq=False)
class Relation:
    columns: tuple[str, str]
    watcher: Watcher
    #: Whether its last alarm went unsaid, since one of its columns had changed.
    is_muted: bool = False

    def state(self) -> dict[str, Any]:
        return vars(self) | {"watcher": self.watcher.state()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Relation:
        first, second = state["columns"]
        return cls((first, second), Watcher.from_state(state["watcher"]), state["is_muted"])


def fit_relations(groups: Mapping[str, Ints], settings: Settings) -> list[Relation]:
    """Of all pairs, or of the most closely related. They share the run length of `settings`."""
    some = {
        name: one[:: len(one) // _RANKING_ROWS + 1] for name, one in groups.items() if np.ptp(one)
    }

    def information(pair: tuple[str, str]) -> float:
        counts = np.bincount(some[pair[0]] * _GROUPS + some[pair[1]], minlength=_GROUPS**2)
        joint = counts.reshape(_GROUPS, _GROUPS) / counts.sum()
        return float(rel_entr(joint, np.outer(joint.sum(axis=1), joint.sum(axis=0))).sum())

    pairs = sorted(combinations(some, 2), key=information, reverse=True)[:MAX_RELATIONS]
    each = settings._replace(run_length=settings.run_length * len(pairs))

    def relation(pair: tuple[str, str]) -> Relation:
        cells = cells_of(groups, pair)
        return Relation(pair, Watcher(" and ".join(pair), Marginal.of_values(cells), each, cells))

    return list(in_threads(relation, pairs))


def cells_of(groups: Mapping[str, Ints], pair: tuple[str, str]) -> Floats:
    return np.asarray(_NUMBERS[groups[pair[0]] * _GROUPS + groups[pair[1]]])
