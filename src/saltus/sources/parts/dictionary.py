"""The distinct cells of a column of text, which spare a part from keeping or reading each row."""

import numpy as np
import polars as pl

from saltus.basics.arrays import Ints
from saltus.sources.columns import Untyped, own_text
from saltus.sources.distinct import factorised, keys_of
from saltus.sources.kinds.census import Census
from saltus.sources.kinds.surveying import survey
from saltus.sources.kinds.surveying_text import census_of_text, survey_cells

CODE_BYTES = 2
_MOST_CELLS = 256**CODE_BYTES
_BYTES_A_CELL = 32  # beside its text: a view of that, a key and a count
_FEWEST_REPEATS = 3  # of a cell on average, for its code to be worth the finding


class Dictionary:
    """It takes a column's chunks for as long as their cells repeat."""

    def __init__(self, decimal: str | None) -> None:
        self.cells = Untyped(pl.Series(dtype=pl.String), decimal)
        self._keys: Ints = np.zeros(0, np.uint64)
        #: How many of the rows that it has taken hold each cell.
        self.rows: Ints = np.zeros(0, np.int64)
        self._is_open = True

    def encode(self, chunk: Untyped) -> Ints | None:
        """The place of each of these cells; or None, if they are not taken."""
        if not self._is_open or chunk.decimal != self.cells.decimal:
            return None
        known = len(self._keys)
        keys = np.concatenate([self._keys, keys_of(chunk.text)])
        firsts, codes, counts = factorised(keys)
        rows = int(self.rows.sum()) + len(chunk.text)
        self._is_open = len(firsts) <= min(_MOST_CELLS, rows / _FEWEST_REPEATS)
        if not self._is_open:
            return None

        if len(firsts) > known:
            new = own_text(chunk.text.gather(firsts[known:] - known))
            text = pl.concat([self.cells.text, new.alias("")], rechunk=True)  # for quick lookups
            self.cells = self.cells._replace(text=text)
            self._keys = keys[firsts]
        counts[:known] += self.rows - 1  # each known key stood once before the chunk's
        self.rows = counts
        return codes[known:].astype(np.uint16)

    def census(self) -> Census:
        """That of all the rows that it has taken."""
        return survey_cells(self.cells, self.rows)[0] if len(self.rows) else Census()


class CodedText:
    """A column that its source types as text. While it is surveyed, it is kept as codes."""

    def __init__(self, rows: int) -> None:
        self._dictionary = Dictionary(decimal=None)
        self._codes = np.empty(rows, np.uint16)
        self._taken = 0
        self._of_the_rest = Census()

    @property
    def is_whole(self) -> bool:
        """False if its cells repeat too little to be kept."""
        return self._taken == len(self._codes)

    @property
    def size(self) -> int:
        """In bytes."""
        cells = self._dictionary.cells.text
        return self._codes.nbytes + int(cells.estimated_size()) + _BYTES_A_CELL * len(cells)

    def add(self, chunk: pl.Series) -> None:
        codes = self._dictionary.encode(Untyped(chunk, decimal=None))
        if codes is None:
            self._of_the_rest += survey(chunk)[0]
            return
        self._codes[self._taken : self._taken + len(codes)] = codes
        self._taken += len(codes)

    def census(self) -> Census:
        cells, rows = self._dictionary.cells.text, self._dictionary.rows
        return census_of_text(cells, rows) + self._of_the_rest

    def __getitem__(self, rows: slice) -> pl.Series:
        return self._dictionary.cells.text[self._codes[rows]]
