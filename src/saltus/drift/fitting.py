"""The passes that reduce a reference table to its marginals."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from saltus.basics.arrays import Ints
from saltus.contents.content import Content
from saltus.counting.arrangement import Arrangement
from saltus.counting.design import Design, Roles
from saltus.counting.designing import design_of, segmentation_of
from saltus.counting.keys import KeyColumn, find_key, has_key_name, is_spread_like_keys, named_keys
from saltus.counting.marginals import Marginal, marginals_of, plan_marginals
from saltus.counting.pilot import Pilot, run_pilots
from saltus.counting.segments import Key
from saltus.counting.uniqueness import execute_with_repeats
from saltus.drift.order import arrangement_of
from saltus.drift.privacy import is_named_for_people, personal_columns
from saltus.drift.profiles import Inspection, Profile, RowProfile
from saltus.drift.screening import (
    ADDRESS,
    DECLARED_KEY,
    FREE_TEXT,
    NESTED,
    REPEATED_KEY,
    TIMESTAMP,
    holds_spelled_vectors,
    holds_text,
    reason_not_to_grade,
)
from saltus.sources.columns import COUNTABLE
from saltus.sources.table import Table

_UNGRADED = {"timestamp": TIMESTAMP, "list": "lists", "nested": NESTED}


@dataclass(frozen=True)
class Screen:
    """What a table is fitted for, and so which of its columns are graded on their values."""

    #: Whether it is for a report, which checks keys, times and rows, and shows no personal labels.
    is_for_report: bool = False
    #: Whether to look for keys, times, links and free text, which are then not graded.
    is_on: bool = False
    #: Whether text and lists are compared by what they contain.
    reads_contents: bool = True
    #: The kinds that the user has declared.
    declared: Mapping[str, str] = field(default_factory=dict)

    def allows_skipping(self, name: str) -> bool:
        return self.is_on and name not in self.declared


@dataclass(frozen=True)
class Fitted:
    #: With the key, if one was found, as its cluster.
    design: Design
    skipped: dict[str, str]
    key: KeyColumn | None
    marginals: dict[str, Marginal]
    arrangement: Arrangement
    contents: dict[str, Content]
    profiles: dict[str, Profile] = field(default_factory=dict)
    row_profile: RowProfile | None = None
    personal: list[str] = field(default_factory=list)


def fit_table(
    table: Table,
    names: Collection[str],
    roles: Roles,
    by: Sequence[str],
    screen: Screen,
    seek_key: bool,
) -> Fitted:
    """Fit the named columns."""
    design = design_of(table, "reference", roles, segmentation_of(table, by))
    skipped = {
        name: _UNGRADED[table.kinds[name]] for name in names if table.kinds[name] in _UNGRADED
    }
    skipped |= {name: DECLARED_KEY for name in names if screen.declared.get(name) == "identifier"}
    with_roles = {
        name: role for role, name in roles.named.items() if screen.is_on and name in names
    }
    skipped |= {name: f"given as {role}" for name, role in with_roles.items()}
    chosen = [name for name in names if name not in skipped]
    seek_key = seek_key and roles.cluster is None
    countable = [name for name, kind in table.kinds.items() if kind in COUNTABLE]
    key_named = [name for name in countable if seek_key and has_key_name(name)]
    declared_keys = [name for name in countable if skipped.get(name) == DECLARED_KEY]
    pilots = run_pilots(table, design, dict.fromkeys([*chosen, *by, *key_named, *declared_keys]))

    with_contents = _with_contents(table, names, pilots, screen) if screen.reads_contents else {}
    skipped |= dict.fromkeys(with_contents.keys() & set(chosen), FREE_TEXT)
    # The values of a weighted table's one column are distinct because it lists them.
    if screen.is_on and not (len(chosen) == 1 and roles.weights):
        reasons = _screened(chosen, pilots, design.size)
        skipped |= {name: why for name, why in reasons.items() if screen.allows_skipping(name)}
    key = _key_among(pilots, chosen, skipped, by) if seek_key else None
    if key:
        design = replace(design, roles=replace(roles, cluster=key.name))

    kept = {name: pilots[name] for name in chosen if name not in skipped}
    inspected = [name for name in names if name not in with_roles]
    inspection = Inspection()
    if screen.is_for_report:
        checked = _checked(table, inspected, skipped, design, key)
        inspection = Inspection.of(table, design, inspected, checked, kept)
    plan = plan_marginals(design, kept, _segments_of_pilots(design, pilots))
    (counts,), repeats = execute_with_repeats([plan], table, inspection.hashed, inspection.row_keys)
    marginals = marginals_of(plan, kept, counts)

    subsamples = {name: pilot.subsample for name, pilot in kept.items()}
    counted = ((marginal.axis, marginal.whole) for marginal in marginals.values())
    arrangement = arrangement_of(table, design, subsamples, counted, skipped)
    is_serial = arrangement.is_serial
    contents = {name: draw(table, design, name, is_serial) for name, draw in with_contents.items()}
    contents = {
        n: one for n, one in contents.items() if one.kind != "list" or table.kinds[n] == "list"
    }
    fitted = Fitted(design, skipped, key, marginals, arrangement, contents)
    if not screen.is_for_report:
        return fitted
    individual = [name for name, why in skipped.items() if why in (REPEATED_KEY, ADDRESS)]
    return replace(
        fitted,
        profiles=inspection.profiles(table, repeats),
        row_profile=inspection.row_profile(table, repeats),
        personal=personal_columns(pilots, individual),
    )


def _with_contents(
    table: Table, names: Collection[str], pilots: Mapping[str, Pilot], screen: Screen
) -> dict[str, Callable[[Table, Design, str, bool], Content]]:
    """How to reduce each column of text or lists."""
    found: dict[str, Callable[[Table, Design, str, bool], Content]] = {}
    for name in names:
        if name in screen.declared:
            continue
        subsample = pilots[name].subsample if name in pilots else None
        if table.kinds[name] == "list" or (subsample and holds_spelled_vectors(subsample)):
            found[name] = Content.of_lists
        elif subsample and holds_text(subsample) and not is_named_for_people(name):
            found[name] = Content.of_text
    return found


def _checked(
    table: Table, names: list[str], skipped: Collection[str], design: Design, key: KeyColumn | None
) -> list[str]:
    """The columns whose gaps and repeats a report checks: those not graded, and the key."""
    checked = [name for name in names if name in skipped or (key and key.name == name)]
    cluster = design.roles.cluster
    if cluster and key is None and cluster in table.readings and cluster not in names:
        checked.append(cluster)
    return checked


def _screened(names: list[str], pilots: Mapping[str, Pilot], rows: int) -> dict[str, str]:
    reasons = {name: reason_not_to_grade(name, pilots[name], rows) for name in names}
    if len(names) > 1:
        for name in named_keys({name: pilots[name].subsample for name in names}):
            if is_spread_like_keys(pilots[name].subsample):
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
