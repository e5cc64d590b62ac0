"""A team's rules for its gate, from a TOML file."""

import difflib
import math
import os
import tomllib
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from saltus.attribution.impact import FIGURE_NAMES
from saltus.basics import wording
from saltus.drift.limits import Limits
from saltus.errors import InputError, InputTypeError, require_choice
from saltus.render.records import VERDICTS
from saltus.sources.names import find_name, match_names, with_fields

#: A file's path, or what it would hold.
type RulesArgument = str | os.PathLike[str] | Mapping[str, Any] | None
LEVELS = VERDICTS[1:]
_SHARES = ("accuracy", "auc", "brier")
KINDS = ("numeric", "categorical", "timestamp", "identifier")


@dataclass(frozen=True)
class Rules:
    """docs/gate.md describes each."""

    fail_on: str | None = None
    min_rows: int = 0
    ignore: list[str] = field(default_factory=list)
    limits: dict[str, Limits] = field(default_factory=dict)
    kinds: dict[str, str] = field(default_factory=dict)
    only_leading: bool = False
    impact: dict[str, float] = field(default_factory=dict)
    #: What to call them in an error.
    origin: str = "rules"

    @classmethod
    def of(cls, given: RulesArgument) -> Rules:
        if given is None:
            return cls()
        if isinstance(given, Mapping):
            return cls._checked(given, "rules")
        if not isinstance(given, str | os.PathLike):
            raise InputTypeError(f"rules must be a path or a mapping; got {type(given).__name__}")
        try:
            content = tomllib.loads(Path(given).expanduser().read_text("utf-8-sig"))
        except OSError as error:
            raise InputError(f"cannot read {given}: {error.strerror}") from None
        except ValueError as error:
            raise InputError(f"{given} is not TOML in UTF-8: {error}") from None
        return cls._checked(content, os.fspath(given))

    def require_known(self, offered: Collection[str]) -> None:
        """A misspelt column would silently go without its rule."""
        for name in (*with_fields(self.ignore, offered), *self.limits, *self.kinds):
            find_name(name, offered, self.origin)

    def require_answered(self, is_explained: bool, figures: Collection[str]) -> None:
        """A rule on what a report was not asked for would silently pass."""
        if self.only_leading and not is_explained:
            raise InputError(f"{self.origin}: only_leading needs explain=True (--explain)")
        for name in self.impact:
            if name not in figures:
                has = (
                    f"this model has {wording.listing(list(figures))}"
                    if figures
                    else "name a target (--target)"
                )
                raise InputError(f"{self.origin}: there is no {name} to hold to its limit; {has}")

    def kinds_of(self, offered: Collection[str]) -> dict[str, str]:
        """The declared kinds, by a table's own names."""
        return {own: self.kinds[name] for name, own in match_names(self.kinds, offered).items()}

    def ignored_of(self, offered: Collection[str]) -> set[str]:
        return set(match_names(with_fields(self.ignore, offered), offered).values())

    def limits_of(self, offered: Collection[str]) -> dict[str, Limits]:
        return {own: self.limits[name] for name, own in match_names(self.limits, offered).items()}

    @classmethod
    def _checked(cls, content: Mapping[str, Any], origin: str) -> Rules:
        _require_keys(
            content, ("fail_on", "min_rows", "ignore", "only_leading", "impact", "columns"), origin
        )
        fail_on = content.get("fail_on")
        if fail_on is not None:
            require_choice(f"{origin}: fail_on", fail_on, LEVELS)
        min_rows = content.get("min_rows", 0)
        if type(min_rows) is not int or min_rows < 0:
            raise InputError(f"{origin}: min_rows must be a whole number; got {min_rows!r}")
        ignore = content.get("ignore", [])
        if not (isinstance(ignore, list) and all(isinstance(name, str) for name in ignore)):
            raise InputError(f'{origin}: ignore must be a list of names, such as ["request_id"]')
        only_leading = content.get("only_leading", False)
        if not isinstance(only_leading, bool):
            raise InputError(f"{origin}: only_leading must be true or false; got {only_leading!r}")
        impact = _impact(content.get("impact", {}), origin)

        columns = content.get("columns", {})
        is_tables = isinstance(columns, Mapping) and all(
            isinstance(own, Mapping) for own in columns.values()
        )
        if not is_tables:
            raise InputError(f"{origin}: write each column's rules under [columns.NAME]")
        limits, kinds = {}, {}
        for name, own in columns.items():
            where = f"{origin}, column {name!r}"
            _require_keys(own, ("moderate", "major", "kind"), where)
            limits[name] = _limits(own, where)
            if "kind" in own:
                require_choice(f"{where}: kind", own["kind"], KINDS)
                kinds[name] = own["kind"]
        return cls(fail_on, min_rows, ignore, limits, kinds, only_leading, impact, origin)


def _require_keys(content: Mapping[str, Any], known: tuple[str, ...], where: str) -> None:
    for key in content:
        if key not in known:
            close = difflib.get_close_matches(str(key), known, 1)
            hint = f"did you mean {close[0]!r}?" if close else f"there are {', '.join(known)}"
            raise InputError(f"{where}: there is no rule {key!r}; {hint}")


def _impact(limits: Any, origin: str) -> dict[str, float]:
    if not isinstance(limits, Mapping):
        raise InputError(f"{origin}: write limits under [impact], such as accuracy = 0.02")
    _require_keys(limits, tuple(FIGURE_NAMES), f"{origin}, impact")
    for name, limit in limits.items():
        if type(limit) not in (int, float) or not 0 <= limit < (1 if name in _SHARES else math.inf):
            raise InputError(
                f"{origin}: {name} must be the most that it may worsen, such as 0.02; got {limit!r}"
            )
    return dict(limits)


def _limits(own: Mapping[str, Any], where: str) -> Limits:
    """A limit that is not given keeps its default, unless the other has passed that."""
    given = {level: own[level] for level in Limits._fields if level in own}
    for level, psi in given.items():
        if type(psi) not in (int, float) or not 0 < psi < math.inf:
            raise InputError(f"{where}: {level} must be a PSI above 0, such as 0.05; got {psi!r}")
    moderate, major = Limits(**given)
    if len(given) == 2 and moderate > major:
        raise InputError(f"{where}: moderate must not be above major")
    if "major" in given:
        return Limits(min(moderate, major), major)
    return Limits(moderate, max(moderate, major))
