"""What is kept of a column of text or lists, and how two of those are compared."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np

from saltus.basics.arrays import Array, Floats, Ints
from saltus.contents import lists
from saltus.contents.words import Words
from saltus.counting.design import Design
from saltus.counting.pairs import pairs_of_rows
from saltus.counting.row_sample import RowSample
from saltus.counting.segments import Key
from saltus.inference.analysis import Analysis
from saltus.inference.measures import Measure
from saltus.inference.views import View, combined
from saltus.partitions import hashing
from saltus.partitions.disclosure import is_common
from saltus.partitions.subsample import spread_rows
from saltus.ratios.joint import MAX_COLUMNS, MIN_ROWS
from saltus.ratios.settling import do_recur
from saltus.ratios.vectors import MAX_DIMENSIONS, compare_vectors
from saltus.sources.columns import Kind, kind_mismatch
from saltus.sources.names import default_names
from saltus.sources.table import Table

if TYPE_CHECKING:
    import polars as pl

type ContentKind = Literal["text", "vector", "list"]
DESCRIPTIONS = {"text": "free text", "vector": "a column of vectors", "list": "a column of lists"}
_TEXT_ROWS = 2**16
_VECTOR_ROWS = 2**14
_VECTOR_VALUES = 2**24
_FEWEST_COPIES = 0.02  # of the rows; fewer do not add a twentieth to any variance
# The views' shares of the level.
_OF_TEXT = (0.25, 0.25, 0.5)
_OF_VECTORS = (0.95, 0.05)


@dataclass(frozen=True, eq=False)
class Content:
    """A bounded sample of a column, reduced to what its comparison needs."""

    kind: ContentKind
    #: Each row's "length"; and its "vector", or the hash of one "word" drawn from its text.
    rows: RowSample
    #: Whether the clusters are only copies of one value, for want of a key.
    has_copies: bool = False
    words: Words | None = None

    @classmethod
    def of_text(cls, table: Table, design: Design, name: str, is_serial: bool) -> Content:
        rows = RowSample.draw(table, design, [name], _TEXT_ROWS).arranged(True, is_serial)
        texts = cast("pl.Series", rows.columns[name])
        hashes = hashing.of_labels(texts)
        lengths = _as_floats(texts.str.count_matches(r"\S+"))
        copies = _copies(rows, hashes, lengths)
        rows = rows if copies is None else replace(rows, clusters=copies)
        words, drawn = Words.of(texts, hashes, rows)
        rows = replace(rows, columns={"length": lengths, "word": drawn})
        return cls("text", rows, copies is not None, words)

    @classmethod
    def of_lists(
        cls, table: Table, design: Design, name: str, is_serial: bool, width: int | None = None
    ) -> Content:
        """`width` is that of the reference's vectors, or 0 if its lists are none."""
        rows = RowSample.draw(table, design, [name], _VECTOR_ROWS).arranged(True, is_serial)
        values = lists.as_lists(cast("pl.Series", rows.columns[name]))
        width = lists.vector_width(values) if width is None else width
        rows = replace(rows, columns={"length": _as_floats(values.list.len())})
        return cls.of_vectors(rows, lists.as_matrix(values, width)) if width else cls("list", rows)

    @classmethod
    def of_columns(
        cls, table: Table, design: Design, names: Collection[str], is_serial: bool
    ) -> Content:
        """Columns of numbers, as one of vectors."""
        for name in names:
            if table.kinds[name] != "numeric":
                raise kind_mismatch(name, table.kinds[name], "numeric")
        limit = min(_VECTOR_ROWS, _VECTOR_VALUES // len(names))
        rows = RowSample.draw(table, design, names, limit).arranged(True, is_serial)
        with np.errstate(over="ignore"):
            matrix = np.array([rows.columns[name] for name in names], np.float32).T.copy()
        lengths = np.full(len(rows), float(len(names)))
        return cls.of_vectors(replace(rows, columns={"length": lengths}), matrix)

    @classmethod
    def of_vectors(cls, rows: RowSample, matrix: Array) -> Content:
        """A vector with a gap or an infinity counts as missing."""
        is_broken = ~np.isfinite(matrix).all(axis=1)
        lengths = np.asarray(rows.columns["length"])
        lengths = np.where(is_broken & (lengths == matrix.shape[1]), np.nan, lengths)
        rows = replace(rows, columns={"length": lengths, "vector": matrix})
        rows = cls("vector", rows).thinned(_VECTOR_VALUES // matrix.shape[1]).rows
        hashes = lists.hashes_of(np.asarray(rows.columns["vector"]))
        copies = _copies(rows, hashes, np.asarray(rows.columns["length"]))
        return cls(
            "vector", rows if copies is None else replace(rows, clusters=copies), copies is not None
        )

    @property
    def width(self) -> int:
        """The length of its vectors; 0 if it has none."""
        return int(np.shape(self.rows.columns["vector"])[1]) if self.kind == "vector" else 0

    def draw_like(self, table: Table, design: Design, name: str, is_serial: bool) -> Content:
        """A sample's column, reduced in the way that this reference's was."""
        if self.kind == "text":
            return Content.of_text(table, design, name, is_serial)
        return Content.of_lists(table, design, name, is_serial, self.width)

    def within(self, keys: Collection[Key]) -> Content:
        """Its rows in these segments."""
        return replace(
            self, rows=self.rows.within(keys), words=self.words and self.words.within(keys)
        )

    def thinned(self, rows: int) -> Content:
        """With at most so many of its vectors, since each of those takes time."""
        if self.kind != "vector" or len(self.rows) <= rows:
            return self
        return replace(self, rows=self.rows.take(spread_rows(len(self.rows), rows)))

    def arranged(self, is_clustered: bool, is_serial: bool, is_sought: bool) -> Content:
        """With only the dependence that a comparison allows for."""
        rows = self.rows.arranged(
            is_sought if self.has_copies else is_clustered, is_serial and is_sought
        )
        is_independent = rows.clusters is None and not rows.in_natural_order
        words = self.words.as_independent() if self.words and is_independent else self.words
        return replace(self, rows=rows, words=words)

    def state(self) -> dict[str, Any]:
        words = self.words and self.words.state()
        return vars(self) | {"rows": self.rows.state(), "words": words}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Content:
        words = state["words"] and Words.from_state(state["words"])
        return cls(state["kind"], RowSample.from_state(state["rows"]), state["has_copies"], words)


def is_wide_array(kinds: Mapping[str, Kind]) -> bool:
    """Are these the columns of a plain array that is too wide to be anything but vectors?"""
    is_wide = MAX_COLUMNS < len(kinds) <= MAX_DIMENSIONS
    return is_wide and kinds == dict.fromkeys(default_names(len(kinds)), "numeric")


def compare_contents(sample: Content, reference: Content, measure: Measure) -> View:
    """Both sides have rows, and the sample was drawn like the reference."""
    sides = [sample, reference]
    if _are_copies_chance(sides):
        sides = [side.arranged(False, False, False) for side in sides]
        sample, reference = sides
    unit = "words" if reference.kind == "text" else "items"
    by_length = _view_of([side.rows.select({"": "length"}) for side in sides], measure, unit)

    if sample.words and reference.words:
        names = reference.words.names | sample.words.names
        drawn = [_with_words_spelled(side.rows, names) for side in sides]
        # Words are named by their share of the rows, which this view does not know.
        by_word = _view_of(drawn, measure).with_result(regions=[])
        by_presence = sample.words.against(reference.words, measure) or by_word
        return combined([by_length, by_word, by_presence], _OF_TEXT)
    if reference.kind == "vector":
        ours, theirs = (_with_vectors(side) for side in sides)
        if _are_enough(ours) and _are_enough(theirs):
            return combined([compare_vectors(ours, theirs, measure), by_length], _OF_VECTORS)
    return by_length


def _view_of(sides: Sequence[RowSample], measure: Measure, unit: str | None = None) -> View:
    return View.of(Analysis(replace(pairs_of_rows(*sides)[""], unit=unit)), measure)


def _as_floats(lengths: pl.Series) -> Floats:
    return np.asarray(lengths.cast(float).fill_null(np.nan).to_numpy())


def _copies(rows: RowSample, hashes: Ints, lengths: Floats) -> Ints | None:
    """Equal values as clusters, if they are many and no key explains them.

    A gap stands alone, and so does each copy of a value that is common enough to be a finding.
    """
    if rows.clusters is not None:
        return None
    _, places, counts = np.unique(hashes, return_inverse=True, return_counts=True)
    is_copy = (
        (counts > 1)[places] & ~is_common(counts.astype(np.float64))[places] & ~np.isnan(lengths)
    )
    if is_copy.mean() < _FEWEST_COPIES:
        return None
    own = hashing.mixed(hashes ^ np.arange(len(hashes), dtype=np.uint64))
    return np.where(is_copy | (counts == 1)[places], hashes, own).astype(np.uint32)


def _are_copies_chance(sides: Sequence[Content]) -> bool:
    """Do the same values recur on both sides, as those of a popular query or a template would?"""
    clusters = [side.rows.clusters for side in sides if side.has_copies]
    hashes = [one for one in clusters if one is not None]
    return len(hashes) == 2 and do_recur(hashes)


def _with_words_spelled(rows: RowSample, names: dict[int, str]) -> RowSample:
    import polars as pl

    hashes = pl.Series(rows.columns["word"], nan_to_null=True).cast(pl.UInt32)
    spelled = hashes.replace_strict(names, default="#" + hashes.cast(str), return_dtype=pl.String)
    return replace(rows, columns={"": spelled})


def _with_vectors(content: Content) -> RowSample:
    is_whole = np.asarray(content.rows.columns["length"]) == content.width
    rows = content.rows.select({"": "vector"})
    return rows if is_whole.all() else rows.take(np.flatnonzero(is_whole))


def _are_enough(rows: RowSample) -> bool:
    return (len(rows) if rows.clusters is None else len(np.unique(rows.clusters))) >= MIN_ROWS
