"""Column names, matched as people mean them."""

import difflib
from collections.abc import Collection, Iterable
from typing import TypeAlias

from saltus.errors import InputError

Names: TypeAlias = str | Iterable[str] | None


def match_names(wanted: Collection[str], offered: Collection[str]) -> dict[str, str]:
    """For each wanted name the same one, or else the only one that differs in case or spaces."""
    spellings: dict[str, list[str]] = {}
    for name in offered:
        if name not in wanted:
            spellings.setdefault(_loosely(name), []).append(name)
    matches = {}
    for name in wanted:
        if name in offered:
            matches[name] = name
        elif len(spellings.get(_loosely(name), ())) == 1:
            (matches[name],) = spellings.pop(_loosely(name))
    return matches


def find_name(name: str, offered: Collection[str], argument: str) -> str:
    if found := match_names([name], offered):
        return found[name]
    if close := difflib.get_close_matches(name, offered, 1):
        hint = f"did you mean {close[0]!r}?"
    else:
        shown = ", ".join(map(repr, list(offered)[:20]))
        hint = f"there are {shown}{', …' * (len(offered) > 20)}"
    raise InputError(f"{argument}: no column is named {name!r}; {hint}")


def choose_names(offered: Collection[str], columns: Names, exclude: Names) -> list[str]:
    """The names left by `columns` and `exclude`, each a name or several."""

    def found(names: str | Iterable[str], argument: str) -> set[str]:
        listed = [names] if isinstance(names, str) else names
        return {find_name(str(name), offered, argument) for name in listed}

    chosen = set(offered) if columns is None else found(columns, "columns")
    chosen -= set() if exclude is None else found(exclude, "exclude")
    if not chosen:
        raise InputError("columns and exclude leave nothing to compare")
    return [name for name in offered if name in chosen]


def _loosely(name: str) -> str:
    return "".join(name.split()).casefold()
