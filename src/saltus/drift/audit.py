"""What a report records of how it was made."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Any

from saltus.basics.version import __version__
from saltus.drift.rules import Rules
from saltus.inference.significance import LEVEL
from saltus.sources.dispatch import as_files
from saltus.sources.locations import File, Query

_PATHS_NAMED = 3


@dataclass(frozen=True)
class Run:
    """The names of both sources, the options that were given, the time and the version."""

    sample: str
    reference: str
    options: dict[str, Any]
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    version: str = __version__

    @classmethod
    def of(cls, sample: Any, reference: Any, options: Mapping[str, Any], rules: Rules) -> Run:
        given = {
            name: _plain(one)
            for name, one in options.items()
            if one is not None and one is not False
        }
        for side, data in (("sample", sample), ("reference", reference)):
            if reading := _reading_options(data):
                given[f"reading the {side}"] = reading
        if rules != Rules():
            limits = {name: one._asdict() for name, one in rules.limits.items()}
            given["rules"] = {
                name: one for name, one in (asdict(rules) | {"limits": limits}).items() if one
            }
        return cls(name_of_source(sample), name_of_source(reference), given)

    def to_dict(self, tests: int) -> dict[str, Any]:
        """`tests` is how many were corrected for together."""
        return vars(self) | {"correction": {"method": "Holm", "level": LEVEL, "tests": tests}}


def name_of_source(data: Any) -> str:
    """Its path or address, without any secret; or else its type."""
    if isinstance(data, Query):  # SQL may quote someone's details, so only a table is named
        return f"{data}, {data.sql if re.fullmatch(r'[A-Za-z0-9_.]+', data.sql) else 'a query'}"
    if files := as_files(data):
        more = len(files) - _PATHS_NAMED
        return ", ".join(map(str, files[:_PATHS_NAMED])) + (
            f" and {more:,} more" if more > 0 else ""
        )
    library = type(data).__module__.partition(".")[0].strip("_")
    return f"a {'Python' if library == 'builtins' else library} {type(data).__name__}"


def _reading_options(data: object) -> dict[str, Any]:
    options = vars(data) if isinstance(data, File) else {}
    return {name: one for name, one in options.items() if name != "path" and one is not None}


def _plain(option: Any) -> Any:
    """Names and switches as they are. Values for each row are not recorded."""
    if isinstance(option, str | bool) or option is None:
        return option
    return [one if isinstance(one, str) or one is None else "given apart" for one in option]
