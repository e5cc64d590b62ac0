"""Column names, matched as people mean them."""

import difflib
from collections.abc import Callable, Collection
from typing import TypeAlias

from saltus.errors import InputError

Names: TypeAlias = str | Collection[str] | None


def match_names(wanted: Collection[str], offered: Collection[str]) -> dict[str, str]:
    """For each wanted name the same one, or else the only one that differs in case or spaces."""
    if all(name in offered for name in wanted):
        return {name: name for name in wanted}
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


def require_same_columns(
    own: Collection[str], earlier: Collection[str], source: str
) -> dict[str, str]:
    """For each column of one file among several, its name in the earlier ones."""
    matches = match_names(own, earlier)
    if odd := [*(set(own) - set(matches)), *(set(earlier) - set(matches.values()))]:
        raise InputError(f"{source} and the files before it differ in the column {min(odd)!r}")
    return matches


def name_filter(
    columns: Names, exclude: Names = None, also: str | None = None
) -> Callable[[str], bool]:
    """Could `choose_names` choose this name? It lets a reader pass over the others early."""
    wanted = (
        None if columns is None else {_loosely(name) for name in [*listed(columns), also or ""]}
    )
    unwanted = set(() if exclude is None else listed(exclude)) - {also}
    return lambda name: name not in unwanted and (wanted is None or _loosely(name) in wanted)


def listed(names: str | Collection[str]) -> list[str]:
    return [names] if isinstance(names, str) else [*map(str, names)]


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

    def found(names: str | Collection[str], argument: str) -> set[str]:
        return {find_name(name, offered, argument) for name in listed(names)}

    chosen = set(offered) if columns is None else found(columns, "columns")
    chosen -= set() if exclude is None else found(exclude, "exclude")
    if not chosen:
        raise InputError("columns and exclude leave nothing to compare")
    return [name for name in offered if name in chosen]


def _loosely(name: str) -> str:
    return "".join(name.replace("_", "").split()).casefold()
