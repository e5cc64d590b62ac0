"""Keep personal labels out of saved references and of reports."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from saltus.counting.marginals import Marginal
from saltus.counting.pairs import ColumnCounts, HistogramPair
from saltus.counting.pilot import Pilot
from saltus.partitions import hashing
from saltus.partitions.categories import Categories
from saltus.partitions.disclosure import FEW_LABELS, concealed, is_common
from saltus.partitions.subsample import Subsample

_FEWEST_PEOPLE = 20  # fewer labels are taken for categories, whatever their column's name
_NAME_OR_SENTENCE = r"^\p{Lu}[\p{Ll}.'-]+,? \p{Lu}|(?: [^ ]+){4}"
_MOSTLY = 0.9  # places have two capitalised words too, but not nearly all of them
_WHO = "first|last|given|family|full|sur|user|customer|client|patient|member|employee|contact"
_PERSONAL_NAME = re.compile(
    rf"(?i)^(({_WHO})[\W_]?)?name$|^(customer|client|patient|user)$"
    r"|e-?mail|phone|address|(^|[\W_])(ssn|iban|passport|ip)($|[\W_])"
)


def personal_columns(pilots: Mapping[str, Pilot], individual: Collection[str]) -> list[str]:
    """The columns of labels that each stand for about one person, and are never shown.

    `individual` are the keys and email addresses, which tell how many people there are.
    """
    people = [pilots[name].subsample.distinct_count for name in individual if name in pilots]
    names = []
    for name, pilot in pilots.items():
        subsample = pilot.subsample
        if subsample.is_numeric or subsample.distinct_count < _FEWEST_PEOPLE:
            continue
        fewest = min([len(subsample.labels), *people])
        is_individual = 2 * subsample.distinct_count > fewest
        if is_individual or is_named_for_people(name) or _are_names_or_sentences(subsample):
            names.append(name)
    return names


def is_named_for_people(name: str) -> bool:
    return bool(_PERSONAL_NAME.search(name))


def _are_names_or_sentences(subsample: Subsample) -> bool:
    distinct, _ = subsample.label_counts
    return bool(
        distinct.head(FEW_LABELS).str.contains(_NAME_OR_SENTENCE).to_numpy().mean() > _MOSTLY
    )


def without_rare_labels(marginal: Marginal, is_personal: bool, may_be_key: bool) -> Marginal:
    """The marginal as it is saved."""
    axis = marginal.axis
    if not isinstance(axis, Categories):
        return marginal
    common = is_common(marginal.whole.draws[axis.cells.is_present])[: len(axis.names)]
    is_open = len(axis.names) <= FEW_LABELS and not may_be_key
    names = concealed(axis.labels, (common | is_open) & (not is_personal))
    return replace(marginal, axis=axis.renamed(names))


def as_shown(counted: ColumnCounts, saved: Marginal, is_personal: bool) -> ColumnCounts:
    """With the labels that a saved reference shows, and those that the sample allows too."""
    pair = counted.whole
    if not isinstance(saved.axis, Categories):
        return counted
    new_axis = pair.new.refinement.axis if pair.new else None
    new_names = new_axis.names if isinstance(new_axis, Categories) else []
    is_open = len(saved.axis.names) + len(new_names) <= FEW_LABELS
    if not (saved.axis.has_tokens or new_names):
        return counted

    shown = {}
    if not counted.subsample.is_numeric and not is_personal:
        labels, counts = counted.subsample.label_counts
        labels = labels.filter(is_common(counts.astype(np.float64)) | is_open)
        shown = dict(zip(hashing.as_tokens(labels), concealed(labels, True), strict=True))
    pair = replace(pair, axis=saved.axis.renamed([shown.get(n, n) for n in saved.axis.names]))
    if pair.new and isinstance(new_axis, Categories):
        hidden = concealed(new_axis.labels, is_open and not is_personal)
        axis = new_axis.renamed([shown.get(name, name) for name in hidden])
        pair = replace(
            pair, new=pair.new._replace(refinement=pair.new.refinement._replace(axis=axis))
        )
    return replace(counted, whole=pair)


def label_as_shown(label: str, pair: HistogramPair) -> str:
    """As the column's own result would show it."""
    import polars as pl

    axes = [pair.axis, *([pair.new.refinement.axis] if pair.new else [])]
    is_shown = any(label in axis.cells.labels for axis in axes)
    return label if is_shown else hashing.as_tokens(pl.Series([label]))[0]
