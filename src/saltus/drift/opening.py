"""Two sides whose columns all have partners, as `divergence` and `DensityRatio` take them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from saltus.contents.content import Content, is_wide_array
from saltus.counting.design import Design
from saltus.counting.designing import design_of
from saltus.drift.contents import ContentPair
from saltus.drift.reference import Reference
from saltus.drift.roles import RoleArgument, RoleOptions
from saltus.drift.sides import Sides
from saltus.errors import InputError
from saltus.ratios.joint import joint_rows
from saltus.ratios.samples import TwoSamples
from saltus.sources.inputs import open_values, require_countable
from saltus.sources.pairing import pair_columns
from saltus.sources.table import Table


@dataclass(frozen=True)
class Opened:
    sides: Sides
    #: The sample's design, and its name for each column of the reference.
    design: Design
    partners: dict[str, str]

    @classmethod
    def of(cls, sample: Any, reference: Any, roles: Mapping[str, RoleArgument]) -> Opened:
        options = RoleOptions.of(**roles)
        if not isinstance(reference, Reference):
            reference = open_values(reference, "reference")
        table = open_values(sample, "sample", expected=reference.expectations)
        sides = Sides.of(table, reference, options)
        partners = _partners(sides)
        return cls(sides, design_of(sides.sample, "sample", sides.sample_roles), partners)

    def as_vectors(self) -> ContentPair | None:
        """Both sides' rows as vectors, if they are those of a wide array."""
        sides = self.sides
        if isinstance(sides.reference, Reference):
            reference = sides.reference.as_vectors
        elif is_wide_array({name: sides.reference.kinds[name] for name in self.partners}):
            design = design_of(sides.reference, "reference", sides.reference_roles)
            reference = Content.of_columns(sides.reference, design, self.partners, is_serial=True)
        else:
            return None
        if reference is None:
            return None
        sample = Content.of_columns(
            sides.sample, self.design, self.partners.values(), is_serial=True
        )
        return ContentPair(sample, reference)

    def rows(
        self, dependence: str, rng: np.random.Generator, given: Collection[str] = ()
    ) -> TwoSamples:
        """A bounded sample of each side's rows, under the reference's names."""
        sides = self.sides
        require_countable(
            {own: sides.sample.kinds[own] for own in self.partners.values()}, "sample"
        )
        sample = joint_rows(sides.sample, self.design, self.partners.values()).select(self.partners)
        if isinstance(sides.reference, Reference):
            reference = sides.reference.rows_for_joint()
        else:
            design = design_of(sides.reference, "reference", sides.reference_roles)
            reference = joint_rows(sides.reference, design, self.partners)
        return TwoSamples.of(sample, reference, dependence, rng, given)


def _partners(sides: Sides) -> dict[str, str]:
    """The sample's name for each column of the reference. Every column must have a partner."""
    ours, theirs = sides.sample_columns(), sides.reference_columns()
    _require_comparable(sides.sample, ours, "sample")
    pairing = pair_columns(theirs, ours)
    partners = pairing.partners
    if len(ours) == len(theirs) == 1:  # two series, whatever their names
        partners = {theirs[0]: ours[0]}
    elif not ours or len(partners) < max(len(ours), len(theirs)):
        unpaired = pairing.only_in_reference + pairing.only_in_sample
        example = f", and {unpaired[0]!r} is on one side only" if partners else ""
        raise InputError(
            "sample and reference must have the same columns; "
            f"they have {len(ours)} and {len(theirs)}{example}"
        )
    if isinstance(sides.reference, Table):
        _require_comparable(sides.reference, theirs, "reference")
    elif skipped := [name for name in theirs if name in sides.reference.skipped]:
        raise InputError(
            f"the reference skips {skipped[0]!r} ({sides.reference.skipped[skipped[0]]}); "
            f"fit it with columns={theirs!r} to compare that"
        )
    elif len(theirs) > 1 and sides.reference.contents:
        name, what = next(iter(sides.reference.ungraded.items()))
        raise InputError(f"{name!r} is {what}, which is compared only by itself; use compare")
    return partners


def _require_comparable(table: Table, names: list[str], argument: str) -> None:
    kinds = {name: table.kinds[name] for name in names}
    if list(kinds.values()) != ["list"]:
        require_countable(kinds, argument)
