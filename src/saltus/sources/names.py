"""Column names, matched as people mean them."""

import difflib
import re
from collections.abc import Callable, Collection, Iterable
from itertools import accumulate

from saltus.errors import InputError

MAX_COLUMNS = 10_000
_DEFAULT_NAME = re.compile(r"(x\d+)?")
type Names = str | Collection[str] | None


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


def name_filter(
    columns: Names, exclude: Names = None, also: Collection[str] = ()
) -> Callable[[str], bool]:
    """Could `choose_names` choose this name, or is it `also` needed? Readers skip the others."""
    needed = {_loosely(name) for name in also}
    chosen = {_loosely(name) for name in listed(columns)}
    excluded = set(listed(exclude))

    def is_wanted(name: str) -> bool:
        if _loosely(name) in needed or _DEFAULT_NAME.fullmatch(name):  # which pair by position
            return True
        lineage = accumulate(_loosely(name).split("."), lambda above, field: f"{above}.{field}")
        return name not in excluded and (columns is None or not chosen.isdisjoint(lineage))

    return is_wanted


def listed(names: Names) -> list[str]:
    if names is None:
        return []
    is_several = isinstance(names, Iterable) and not isinstance(names, str)
    return [*map(str, names)] if is_several else [str(names)]


def find_name(name: str, offered: Collection[str], argument: str) -> str:
    if found := match_names([name], offered):
        return found[name]
    if close := difflib.get_close_matches(name, offered, 1):
        hint = f"did you mean {close[0]!r}?"
    else:
        shown = ", ".join(map(repr, list(offered)[:20]))
        hint = f"there are {shown}{', …' * (len(offered) > 20)}"
    raise InputError(f"{argument}: no column is named {name!r}; {hint}")


def find_names(names: Names, offered: Collection[str], argument: str) -> list[str]:
    found = (find_name(name, offered, argument) for name in with_fields(listed(names), offered))
    return list(dict.fromkeys(found))


def with_fields(names: Iterable[str], offered: Collection[str]) -> list[str]:
    """With the fields of a struct in place of its name."""
    expanded = []
    for name in names:
        fields = [] if name in offered else [one for one in offered if one.startswith(f"{name}.")]
        expanded += fields or [name]
    return expanded


def choose_names(offered: Collection[str], columns: Names, exclude: Names) -> list[str]:
    """The names left by `columns` and `exclude`, each a name or several."""
    chosen = set(offered if columns is None else find_names(columns, offered, "columns"))
    chosen -= set(find_names(exclude, offered, "exclude"))
    if not chosen:
        raise InputError("columns and exclude leave nothing to compare")
    return [name for name in offered if name in chosen]


def default_names(count: int) -> list[str]:
    """The names of a plain array's columns."""
    return [f"x{i}" for i in range(count)] if count != 1 else [""]


def unnamed(place: int) -> str:
    """The name of a column that its header leaves blank."""
    return f"unnamed {place}"


def is_unnamed(name: str) -> bool:
    return name.startswith("unnamed ")


def require_few(columns: int, argument: str) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{argument} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "if its rows are the variables, transpose it"
        )


def _loosely(name: str) -> str:
    return "".join(name.replace("_", "").split()).casefold()
