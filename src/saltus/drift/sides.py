"""The two sides of a comparison, opened, with the roles of their columns settled."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from saltus.counting.design import Roles
from saltus.drift.fitting import Screen
from saltus.drift.reference import Reference
from saltus.drift.roles import RoleOptions
from saltus.sources.names import match_names
from saltus.sources.table import Table


@dataclass(frozen=True)
class Sides:
    sample: Table
    sample_roles: Roles
    #: Fitted already, or still a table.
    reference: Reference | Table
    reference_roles: Roles

    @classmethod
    def of(cls, sample: Table, reference: Reference | Table, options: RoleOptions) -> Sides:
        if isinstance(reference, Reference):
            options.require_fitted(reference.roles, reference.header)
            reference_roles = reference.roles
            sample, sample_roles = options.apply(sample, "sample", fallback=reference.roles)
        else:
            reference, reference_roles = options.apply(reference, "reference")
            sample, sample_roles = options.apply(sample, "sample")
        options.require_found(sample_roles, reference_roles, sample.kinds)
        return cls(sample, sample_roles, reference, reference_roles)

    def sample_columns(self, named: Collection[str] = ()) -> list[str]:
        """The columns to compare: those without a role, and any that the user has `named`."""
        return _without_roles(self.sample.kinds, self.sample_roles, named)

    def reference_columns(self, named: Collection[str] = ()) -> list[str]:
        reference = self.reference
        offered = reference.columns if isinstance(reference, Reference) else reference.kinds
        return _without_roles(offered, self.reference_roles, named)

    def times_among(self, names: Collection[str]) -> list[str]:
        """The reference's timestamps that have these names."""
        kinds = self.reference.kinds
        return [own for own in match_names(names, kinds).values() if kinds[own] == "timestamp"]

    def fitted(
        self,
        names: Collection[str],
        *,
        screen: Screen,
        joint: bool,
        by: Sequence[str] = (),
        model: tuple[str, str | None] | None = None,
    ) -> Reference:
        """The reference, fitted now if it is still a table."""
        if isinstance(self.reference, Reference):
            return self.reference
        roles = self.reference_roles
        return Reference.of(
            self.reference, names, screen=screen, joint=joint, roles=roles, by=by, model=model
        )


def _without_roles(offered: Collection[str], roles: Roles, named: Collection[str]) -> list[str]:
    taken = set(roles.named.values()) - set(named)
    return [name for name in offered if name not in taken]
