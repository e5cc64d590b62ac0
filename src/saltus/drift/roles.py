"""The arguments `weights`, `counts` and `cluster`, as columns of each side's table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeGuard

from saltus.basics import wording
from saltus.counting.design import Roles
from saltus.errors import InputError, InputTypeError
from saltus.sources.arguments import Values
from saltus.sources.names import find_name, match_names
from saltus.sources.table import Table

#: A column of either table or both; or for each side a column, a value for each row, or None.
type RoleArgument = str | tuple[str | Values | None, str | Values | None] | None
type Side = Literal["sample", "reference"]

_USES = {
    "weights": "rows are weighted by {}",
    "counts": "each row stands for as many as {} says",
    "cluster": "rows that share {} are one draw",
}


@dataclass(frozen=True)
class RoleOptions:
    """By role: the names that are sought on both sides, and what each side was given apart."""

    shared: dict[str, str]
    own: dict[Side, dict[str, Any]]

    @classmethod
    def of(cls, **arguments: RoleArgument) -> RoleOptions:
        options = cls({}, {"sample": {}, "reference": {}})
        for role, argument in arguments.items():
            if isinstance(argument, str):
                options.shared[role] = argument
            elif _is_pair(argument):
                options.own["sample"][role], options.own["reference"][role] = argument
            elif argument is not None:
                raise InputTypeError(
                    f"{role} must be one column's name or a pair (the sample's, the reference's), "
                    f"either of which may be None; got {type(argument).__name__}"
                )
        return options

    @property
    def names(self) -> list[str]:
        """The columns that a reader must keep."""
        own = (given for side in self.own.values() for given in side.values())
        return [*self.shared.values(), *(given for given in own if isinstance(given, str))]

    def apply(self, table: Table, side: Side, fallback: Roles | None = None) -> tuple[Table, Roles]:
        """The table with any columns that were given apart, and the column of each role.

        A role that was not given at all takes the column that `fallback` names, if there is one.
        """
        found: dict[str, str] = {}
        for role, given in self.own[side].items():
            if isinstance(given, str):
                found[role] = find_name(given, table.kinds, role)
            elif given is not None:
                found[role] = Roles.name_of_added(role)
                table = table.with_column(found[role], given, f"the {side}'s {role}")
        for role, name in self.shared.items():
            if own := match_names([name], table.kinds):
                found[role] = own[name]
        for role, name in (fallback or Roles()).named.items():
            own = match_names([name], table.kinds)
            is_given = role in self.shared or role in self.own[side]
            if own and not is_given and own[name] not in found.values():
                found[role] = own[name]
        if "weights" in found and found["weights"] == found.get("counts"):
            raise InputError(f"{found['weights']!r} cannot be both weights and counts; choose one")
        return table, Roles(**found)

    def require_found(self, sample: Roles, reference: Roles, offered: Collection[str]) -> None:
        """A shared name may be on one side only, but not on neither."""
        for role, name in self.shared.items():
            if role not in sample.named and role not in reference.named:
                find_name(name, offered, role)

    def require_fitted(self, fitted: Roles, header: Collection[str]) -> None:
        """Refuse a role that a reference with these columns would need, but was fitted without."""
        for role, given in self.own["reference"].items():
            if given is not None:
                raise InputError(f"the reference is fitted already; give its {role} to fit")
        for role, name in self.shared.items():
            own = match_names([name], header)
            if own and fitted.named.get(role) != own[name]:
                raise InputError(
                    f"this reference was not fitted with {own[name]!r} as its {role}; fit it "
                    f"again with {role}={own[name]!r} (saltus fit --{role})"
                )


def _is_pair(argument: object) -> TypeGuard[Sequence[Any]]:
    """A list of names is none: it would be meant as a key of several columns, as in `by`."""
    if isinstance(argument, list) and all(isinstance(item, str) for item in argument):
        return False
    return isinstance(argument, tuple | list) and len(argument) == 2


def role_notes(sample: Roles, reference: Roles) -> list[str]:
    """How the rows were counted, in words."""
    sides = {"sample": sample.named, "reference": reference.named}
    notes = []
    for role in _USES:
        uses = {side: role_in_words(role, own[role]) for side, own in sides.items() if role in own}
        if len(uses) == 2 and uses["sample"] == uses["reference"]:
            notes.append(uses["sample"])
        else:
            only = " only" if len(uses) == 1 else ""
            notes += [f"in the {side}{only}, {use}" for side, use in uses.items()]
    return notes


def role_in_words(role: str, name: str) -> str:
    is_added = name == Roles.name_of_added(role)
    return _USES[role].format("the value given" if is_added else wording.plain(name))
