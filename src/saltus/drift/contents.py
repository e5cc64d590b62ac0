"""A sample's columns of text and lists against a reference's, as a whole and by segment."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from saltus.contents.content import Content, compare_contents
from saltus.counting.design import Design
from saltus.counting.segments import Key
from saltus.drift.results import Compared, Skipped
from saltus.drift.structure import Structure
from saltus.drift.verdicts import judge_view
from saltus.inference.measures import MEASURES, Measure
from saltus.inference.views import View
from saltus.sources.table import Table

# Vectors may come as lists or as text, but other lists cannot be told from their text.
_KINDS = {"text": ("categorical",), "list": ("list",), "vector": ("list", "categorical")}
_FOR_A_SEGMENT = 10  # times its rows: more of the reference's would add under a twentieth


@dataclass(frozen=True, eq=False)
class ContentPair:
    sample: Content
    reference: Content

    def view(self, structure: Structure, measure: Measure) -> View:
        sample, reference = (
            side.arranged(structure.is_clustered, order.is_serial, structure.is_sought)
            for side, order in (
                (self.sample, structure.sample),
                (self.reference, structure.reference),
            )
        )
        return compare_contents(sample, reference, measure)

    def judge(self, name: str, structure: Structure) -> Compared | Skipped:
        if not (len(self.sample.rows) and len(self.reference.rows)):
            return Skipped(name, "none of its rows is among those that were drawn")
        return judge_view(name, self.reference.kind, self.view(structure, MEASURES["kl"]))

    def segment(self, key: Key, baseline: Collection[Key] | None) -> ContentPair:
        """One of the sample's, against these of the reference's, or else against all of it."""
        sample = self.sample.within([key])
        reference = self.reference if baseline is None else self.reference.within(baseline)
        return ContentPair(sample, reference.thinned(_FOR_A_SEGMENT * max(len(sample.rows), 100)))


def draw_contents(
    table: Table,
    design: Design,
    contents: Mapping[str, Content],
    partners: Mapping[str, str],
    is_serial: bool,
) -> dict[str, ContentPair]:
    """A pair for each of the reference's `contents` whose partner is of a kind that fits it."""
    pairs = {}
    for name, content in contents.items():
        if name in partners and table.kinds[partners[name]] in _KINDS[content.kind]:
            sample = content.draw_like(table, design, partners[name], is_serial)
            pairs[name] = ContentPair(sample, content)
    return pairs
