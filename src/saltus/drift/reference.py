"""A reference table, reduced to a small summary of each column."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from saltus.attribution.task import Task
from saltus.basics import wording
from saltus.contents.content import DESCRIPTIONS, Content, is_wide_array
from saltus.counting.arrangement import Arrangement
from saltus.counting.design import Roles
from saltus.counting.histogram import Histogram
from saltus.counting.keys import KeyColumn, has_key_name
from saltus.counting.marginals import Marginal
from saltus.counting.row_sample import RowSample
from saltus.counting.segments import Key
from saltus.drift.fitting import Screen, fit_table
from saltus.drift.models import Model, model_columns
from saltus.drift.privacy import without_rare_labels
from saltus.drift.profiles import Profile, RowProfile
from saltus.drift.roles import RoleOptions
from saltus.drift.rules import Rules, RulesArgument
from saltus.errors import InputError
from saltus.ratios.joint import joint_rows
from saltus.sources.arguments import Data, Values
from saltus.sources.columns import Kind
from saltus.sources.inputs import open_table
from saltus.sources.kinds.reading import Expectation
from saltus.sources.names import Names, choose_names, default_names, find_names, listed, name_filter
from saltus.sources.table import Table
from saltus.storage import archive


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Reference:
    """Everything that `compare` needs of a reference table. Make one with `Reference.fit`.

    Attributes:
        rows: The table's length, or the sum of its counts.
        columns: The names of the chosen columns, in the table's order.
        skipped: What each of those is that is not graded on its values, such as a timestamp.
        by: The columns by which it holds segments.

    Examples:
        >>> import numpy as np, saltus
        >>> rng = np.random.default_rng(0)
        >>> reference = saltus.Reference.fit({"price": rng.lognormal(3, 1, 5000)})
        >>> saltus.compare({"price": rng.lognormal(4, 1, 500)}, reference).changed
        ['price']
    """

    rows: int
    columns: list[str]
    skipped: dict[str, str]
    by: list[str] = field(default_factory=list)
    by_kinds: list[Kind]
    #: The names of all of the table's columns, chosen or not.
    header: list[str]
    roles: Roles
    #: The likeliest key, if no cluster was given. The marginals have its groups too.
    key: KeyColumn | None
    arrangement: Arrangement
    marginals: dict[str, Marginal]
    #: The columns of text or lists; and all the columns as vectors, if they are a wide array's.
    contents: dict[str, Content]
    as_vectors: Content | None
    #: For the checks on columns that are not graded, and on whole rows.
    profiles: dict[str, Profile]
    row_profile: RowProfile | None
    #: The columns none of whose labels is ever shown.
    personal: list[str]
    model: Model | None
    #: Raw rows, kept only if the reference was fitted with `joint`, `explain` or `target`.
    kept_rows: RowSample | None
    #: What the reader left out, and what it counted as missing in each column.
    notes: list[str]
    column_notes: dict[str, str]

    @classmethod
    def fit(
        cls,
        table: Data,
        *,
        columns: Names = None,
        exclude: Names = None,
        joint: bool = False,
        explain: bool = False,
        target: str | None = None,
        prediction: str | None = None,
        weights: str | Values | None = None,
        counts: str | Values | None = None,
        cluster: str | Values | None = None,
        by: Names = None,
        rules: RulesArgument = None,
    ) -> Reference:
        """Summarise a frame, a file or one column of values.

        Args:
            table: Any source that `compare` takes.
            columns: Use only these, even if they look like identifiers.
            exclude: Leave these out.
            joint, explain: Keep a sample of raw rows too, for those options of `compare`.
            target, prediction: As for `compare`, which takes them by default. Raw rows are kept.
            weights, counts, cluster: As for `compare`: each a column's name, or a value for each
                row. A sample that has a column of that name is later read in the same way.
            by: Keep each segment by these columns too, for `compare(by=...)` with any of them.
            rules: As for `compare`. Here, the columns to ignore and the declared kinds count.

        Returns:
            A reference that gives the same reports as its table, in one pass over a sample.

        Raises:
            InputError: If the table cannot be read, or an option does not fit it.

        Examples:
            >>> import saltus
            >>> sales = {"size": ["S", "M", "L"], "sold": [120, 300, 80]}
            >>> saltus.Reference.fit(sales, counts="sold")
            <Reference of 500 rows and 1 column>
        """
        options = RoleOptions.of(
            weights=(None, weights), counts=(None, counts), cluster=(None, cluster)
        )
        wanted = wanted_columns(
            columns, exclude, [*options.names, *listed(by), *listed(target), *listed(prediction)]
        )
        parsed_rules = Rules.of(rules)
        named = set(listed(columns)) - set(listed(by))
        opened = open_table(table, "table", wanted, named=named, declared=parsed_rules.kinds)
        parsed_rules.require_known(opened.kinds)
        ignored = parsed_rules.ignored_of(opened.kinds)
        names = choose_names(opened.kinds, columns, [*listed(exclude), *ignored])
        # Periods go against the whole reference, so dates need no segments.
        by = [n for n in find_names(by, opened.kinds, "by") if opened.kinds[n] != "timestamp"]
        opened, roles = options.apply(opened, "reference")
        is_on = columns is None and names != default_names(1)  # plain values are as meant
        screen = Screen(is_for_report=True, is_on=is_on, declared=parsed_rules.kinds_of(names))
        model = model_columns(target, prediction, opened.kinds)
        return cls.of(
            opened, names, screen=screen, joint=joint or explain, roles=roles, by=by, model=model
        )

    @classmethod
    def of(
        cls,
        table: Table,
        names: Collection[str],
        *,
        screen: Screen,
        joint: bool = False,
        roles: Roles | None = None,
        by: Sequence[str] = (),
        seek_key: bool = True,
        model: tuple[str, str | None] | None = None,
    ) -> Reference:
        """Fit the named columns. `model` names a target and a prediction."""
        roles = roles or Roles()
        fitted = fit_table(table, names, roles, by, screen, seek_key)
        marginals = fitted.marginals
        as_vectors = kept_rows = None
        if screen.reads_contents and is_wide_array({name: table.kinds[name] for name in names}):
            is_serial = fitted.arrangement.is_serial
            as_vectors = Content.of_columns(table, fitted.design, names, is_serial)
        measured = model and Model.of_reference(table, fitted.design, *model)
        if measured or (joint and not as_vectors):
            kept = dict.fromkeys([*marginals, *(measured.task.columns if measured else ())])
            kept_rows = joint_rows(table, fitted.design, kept)
        return cls(
            rows=fitted.design.size,
            columns=list(names),
            skipped={n: what for n, what in fitted.skipped.items() if n not in fitted.contents},
            contents=fitted.contents,
            as_vectors=as_vectors,
            by=list(by),
            by_kinds=[table.kinds[name] for name in by],
            header=list(table.kinds),
            roles=roles,
            key=fitted.key,
            arrangement=fitted.arrangement,
            marginals=marginals,
            profiles=fitted.profiles,
            row_profile=fitted.row_profile,
            personal=fitted.personal,
            model=measured,
            kept_rows=kept_rows,
            notes=list(table.notes),
            column_notes={n: note for n, note in table.column_notes.items() if n in marginals},
        )

    @property
    def ungraded(self) -> dict[str, str]:
        """What each column is whose values have no marginal."""
        described = {name: DESCRIPTIONS[one.kind] for name, one in self.contents.items()}
        return self.skipped | described

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """What each column of segments holds, and each other one if it has values."""
        axes = {name: marginal.axis for name, marginal in self.marginals.items()}
        compared = {name: axis.kind for name, axis in axes.items() if axis.kind}
        checked = {name: profile.kind for name, profile in self.profiles.items()}
        return dict(zip(self.by, self.by_kinds, strict=True)) | checked | compared

    @cached_property
    def expectations(self) -> dict[str, Expectation]:
        """What its columns tell of how to read a sample's."""
        compared = {name: one.expectation for name, one in self.marginals.items()}
        for name, profile in self.profiles.items():
            compared.setdefault(
                name, Expectation(profile.kind, takes_numbers=profile.takes_numbers)
            )
        keys = [*next((one.segments for one in self.marginals.values() if one.segments), ())]
        for place, (name, kind) in enumerate(zip(self.by, self.by_kinds, strict=True)):
            values = {key[place] for key in keys}
            labels = [value for value in values if value is not None]
            of_labels = Expectation.of_labels(labels, None in values)
            compared.setdefault(name, of_labels if kind == "categorical" else Expectation(kind))
        return {name: expectation for name, expectation in compared.items() if expectation}

    def serves(self, by: Collection[str]) -> bool:
        """Does it hold segments by these columns, or finer ones that add up to them?"""
        if not by or set(by) == set(self.by):
            return True
        if not set(by) < set(self.by):
            return False
        places = [self.by.index(column) for column in by]
        return all(marginal.resolves(places) for marginal in self.marginals.values())

    def segments_of(self, name: str, by: Sequence[str]) -> Mapping[Key, Histogram]:
        """A column's histogram in each segment by some of the columns in `self.by`."""
        segments = self.marginals[name].segments
        if not by or segments is None:
            return {}
        return segments.by_columns([self.by.index(column) for column in by])

    def finer_keys(self, keys: Iterable[Key], by: Sequence[str]) -> dict[Key, list[Key]]:
        """Some keys of its segments, under the key that each has by only these columns."""
        places = [self.by.index(column) for column in by]
        finer: dict[Key, list[Key]] = {}
        for key in keys if by else ():
            finer.setdefault(tuple(key[place] for place in places), []).append(key)
        return finer

    def as_saved(self, name: str) -> Marginal:
        """A column's marginal, with hashes for the labels that may be personal."""
        may_be_key = self.key is not None and self.key.name == name
        return without_rare_labels(self.marginals[name], name in self.personal, may_be_key)

    def rows_for_joint(self) -> RowSample:
        if self.kept_rows is None:
            raise InputError(
                "this reference holds no rows, which joint, explain and target need; fit it with "
                "joint=True or explain=True (--joint, --explain)"
            )
        return self.kept_rows

    def model_for(self, columns: tuple[str, str | None] | None) -> Model | None:
        """That of this target and this prediction; by default, the one that it was fitted with."""
        if columns is None or (
            self.model and columns == (self.model.task.target, self.model.task.prediction)
        ):
            return self.model
        rows = self.rows_for_joint()
        for name in filter(None, columns):
            if name not in rows.columns:
                raise InputError(
                    f"this reference holds no rows of {name!r}; fit it again with its target and "
                    "its prediction (--target, --prediction)"
                )
        return Model.of_rows(Task.of(rows, *columns), rows)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `saltus.load` opens.

        Args:
            path: The file, which is replaced whole or not at all.
        """
        archive.write(path, {"type": "Reference"} | self.state())

    def state(self) -> dict[str, Any]:
        """What is saved, as plain data. Users' names are never keys, which the archive reads."""
        return {
            "rows": self.rows,
            "columns": self.columns,
            "skipped": list(self.skipped.items()),
            "by": self.by,
            "by_kinds": self.by_kinds,
            "header": self.header,
            "key": self.key and vars(self.key),
            "arrangement": self.arrangement.state(),
            "roles": self.roles.named,
            "marginals": [[name, self.as_saved(name).state()] for name in self.marginals],
            "contents": [[name, one.state()] for name, one in self.contents.items()],
            "as_vectors": self.as_vectors and self.as_vectors.state(),
            "profiles": [[name, one.state()] for name, one in self.profiles.items()],
            "row_profile": self.row_profile and self.row_profile.state(),
            "personal": self.personal,
            "model": self.model and self.model.state(),
            "kept_rows": None if self.kept_rows is None else self.kept_rows.state(),
            "notes": self.notes,
            "column_notes": list(self.column_notes.items()),
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Reference:
        marginals = {name: Marginal.from_state(one) for name, one in state["marginals"]}
        kept_rows = None
        if state["kept_rows"] is not None:
            kept_rows = RowSample.from_state(state["kept_rows"])
            archive.require(kept_rows.columns.keys() >= marginals.keys(), "the rows")
        return cls(
            rows=int(state["rows"]),
            columns=list(state["columns"]),
            skipped=dict(state["skipped"]),
            by=list(state["by"]),
            by_kinds=list(state["by_kinds"]),
            header=list(state["header"]),
            key=state["key"] and KeyColumn(**state["key"]),
            arrangement=Arrangement.from_state(state["arrangement"]),
            roles=Roles(**state["roles"]),
            marginals=marginals,
            contents={name: Content.from_state(one) for name, one in state["contents"]},
            as_vectors=state["as_vectors"] and Content.from_state(state["as_vectors"]),
            profiles={name: Profile.from_state(one) for name, one in state["profiles"]},
            row_profile=state["row_profile"] and RowProfile.from_state(state["row_profile"]),
            personal=list(state["personal"]),
            model=state["model"] and Model.from_state(state["model"]),
            kept_rows=kept_rows,
            notes=list(state["notes"]),
            column_notes=dict(state["column_notes"]),
        )

    def __repr__(self) -> str:
        rows = wording.plural(self.rows, "row")
        columns = wording.plural(len(self.marginals) + len(self.contents), "column")
        return f"<Reference of {rows} and {columns}>"


def wanted_columns(columns: Names, exclude: Names, also: Collection[str]) -> Callable[[str], bool]:
    """What a reader must keep: the chosen columns, these others, and any that may be a key."""
    is_chosen = name_filter(columns, exclude, also)
    return lambda name: is_chosen(name) or has_key_name(name)
