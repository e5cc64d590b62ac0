"""The one step that decides what each column of a table is, from the census of all its parts."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from saltus.errors import InputError
from saltus.sources.columns import Kind
from saltus.sources.kinds.census import Census
from saltus.sources.kinds.deciding import Hints, decide
from saltus.sources.kinds.reading import Reading
from saltus.sources.names import is_unnamed, match_names, require_few
from saltus.sources.parts.part import Notes, Part, Wanted


class Survey(NamedTuple):
    """All that a part must tell of itself, which is little enough to come from a worker."""

    origin: str
    rows: int
    header: list[str]
    notes: Notes
    censuses: dict[str, Census]

    @classmethod
    def of(cls, part: Part, wanted: Wanted, hints: Hints, thorough: Collection[str]) -> Survey:
        """The `thorough` columns are read even if their type would do."""
        expected = {name: one.kind for name, one in hints.expected_of(part.header).items()}
        names = [name for name in part.header if wanted(name)]
        own_thorough = match_names(thorough, part.header).values()
        censuses = part.census(names, expected, set(own_thorough))
        return cls(part.origin, part.rows, part.header, part.notes, censuses)


@dataclass(frozen=True)
class Schema:
    """A table's columns as they are to be read."""

    #: Of all columns, wanted or not.
    kinds: dict[str, Kind]
    readings: dict[str, Reading]
    #: For each part: its number of rows, and its own spelling of each column that it has.
    lengths: list[int]
    own_names: list[dict[str, str]]
    notes: Notes = field(default_factory=Notes)


def settle(
    survey_all: Callable[[Collection[str]], Sequence[Survey]],
    hints: Hints,
    origin: str,
    notes: Notes,
) -> Schema:
    """`survey_all` surveys each part, and is thorough with the columns that it is given.

    `notes` are on the finding of the parts.
    """
    surveys = survey_all(())
    own_names = _line_up(surveys, origin)
    censuses = _add_up(surveys, own_names)
    if disputed := [name for name, census in censuses.items() if census.is_disputed]:
        censuses = _add_up(survey_all(disputed), own_names)

    header = dict.fromkeys(name for own in own_names for name in own)
    names = {name: None for name in header if not _is_margin(name, censuses.get(name))}
    censuses = {name: censuses[name] for name in names if name in censuses}
    readings = decide(censuses, hints.expected_of(names), hints, origin)
    kinds: dict[str, Kind] = dict.fromkeys(names, "unread")
    kinds |= {name: reading.kind for name, reading in readings.items()}
    notes = sum((survey.notes for survey in surveys), notes)
    notes.remarks += _on_absent_columns(list(readings), surveys, own_names)
    return Schema(kinds, readings, [survey.rows for survey in surveys], own_names, notes)


def _line_up(surveys: Sequence[Survey], origin: str) -> list[dict[str, str]]:
    """For each part, its own name for each of its columns, by the first part's that has it."""
    known: dict[str, None] = {}
    own_names = []
    for survey in surveys:
        matches = match_names(survey.header, known)
        if known and survey.header and not matches:
            raise InputError(
                f"{survey.origin} has no column in common with the files before it; "
                "mend its header, or leave it out with a glob"
            )
        own_names.append({matches.get(own, own): own for own in survey.header})
        known |= dict.fromkeys(own_names[-1])
        require_few(len(known), origin)
    return own_names


def _is_margin(name: str, census: Census | None) -> bool:
    """Is this a column with no name and no values, or the row numbers that pandas stores?"""
    if name == "__index_level_0__":
        return True
    return is_unnamed(name) and census is not None and census.empty > 0 and not census.present


def _add_up(surveys: Sequence[Survey], own_names: list[dict[str, str]]) -> dict[str, Census]:
    totals: dict[str, Census] = {}
    for survey, names in zip(surveys, own_names, strict=True):
        for name, own in names.items():
            if census := survey.censuses.get(own):
                totals[name] = totals[name] + census if name in totals else census
    return totals


def _on_absent_columns(
    names: list[str], surveys: Sequence[Survey], own_names: list[dict[str, str]]
) -> list[str]:
    with_rows = [own for survey, own in zip(surveys, own_names, strict=True) if survey.rows]
    absences = {name: sum(name not in own for own in with_rows) for name in names}
    return [
        f"{name!r} is absent from {count:,} of {len(with_rows):,} files, and missing in their rows"
        for name, count in absences.items()
        if count
    ]
