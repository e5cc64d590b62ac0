"""The two passes that reduce a reference table to its marginals."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from saltus.basics.arrays import Ints
from saltus.counting.arrangement import Arrangement
from saltus.counting.design import Design, Roles
from saltus.counting.designing import design_of, segmentation_of
from saltus.counting.keys import KeyColumn, find_key, has_key_name, named_keys
from saltus.counting.marginals import Marginal, fit_marginals
from saltus.counting.pilot import Pilot, run_pilots
from saltus.counting.segments import Key
from saltus.drift.order import arrangement_of
from saltus.drift.screening import REPEATED_KEY, reason_of_kind, reason_to_skip
from saltus.sources.table import Table


@dataclass(frozen=True)
class Fitted:
    #: With the key, if one was found, as its cluster.
    design: Design
    skipped: dict[str, str]
    key: KeyColumn | None
    marginals: dict[str, Marginal]
    arrangement: Arrangement


def fit_table(
    table: Table,
    names: Collection[str],
    roles: Roles,
    by: Sequence[str],
    *,
    screen: bool,
    seek_key: bool,
) -> Fitted:
    """Fit the named columns. With `screen`, those not worth comparing are skipped."""
    design = design_of(table, "reference", roles, segmentation_of(table, by))
    skipped = {name: why for name in names if (why := reason_of_kind(table.kinds[name]))}
    if screen:
        skipped |= {name: f"given as {role}" for role, name in roles.named.items() if name in names}
    chosen = [name for name in names if name not in skipped]
    seek_key = seek_key and roles.cluster is None
    countable = [name for name, kind in table.kinds.items() if kind in ("numeric", "categorical")]
    key_named = [name for name in countable if seek_key and has_key_name(name)]
    pilots = run_pilots(table, design, dict.fromkeys([*chosen, *by, *key_named]))

    # The values of a weighted table's one column are distinct because it lists them.
    if screen and not (len(chosen) == 1 and roles.weights):
        skipped |= _screened(chosen, pilots, design.size)
    key = _key_among(pilots, chosen, skipped, by) if seek_key else None
    if key:
        design = replace(design, roles=replace(roles, cluster=key.name))

    kept = {name: pilots[name] for name in chosen if name not in skipped}
    marginals = fit_marginals(table, design, kept, _segments_of_pilots(design, pilots))
    subsamples = {name: pilot.subsample for name, pilot in kept.items()}
    counted = ((marginal.axis, marginal.whole) for marginal in marginals.values())
    arrangement = arrangement_of(table, design, subsamples, counted, skipped)
    return Fitted(design, skipped, key, marginals, arrangement)


def _screened(names: list[str], pilots: Mapping[str, Pilot], rows: int) -> dict[str, str]:
    reasons = {name: reason_to_skip(name, pilots[name], rows) for name in names}
    if len(names) > 1:
        for name in named_keys({name: pilots[name].subsample for name in names}):
            reasons[name] = reasons[name] or REPEATED_KEY
    return {name: reason for name, reason in reasons.items() if reason}


def _key_among(
    pilots: Mapping[str, Pilot], chosen: list[str], skipped: Collection[str], by: Sequence[str]
) -> KeyColumn | None:
    subsamples = {name: pilot.subsample for name, pilot in pilots.items() if name not in by}
    key = find_key(subsamples)
    if key is None or key.is_certain:
        return key
    if key.name in skipped:  # its values will not be compared, to see whether they recur
        return replace(key, is_certain=True)
    return key if key.name in chosen else None


def _segments_of_pilots(
    design: Design, pilots: Mapping[str, Pilot]
) -> tuple[list[Key], Ints] | None:
    if design.segmentation is None:
        return None
    columns = {name: pilots[name].subsample.values for name in design.segmentation.columns}
    return design.segmentation.locate(columns)
