"""Bring the plain record of an older file up to the present version of the format."""

from typing import Any

import numpy as np

type Record = dict[str, Any]


def upgrade(record: Record) -> Record:
    """The record as the present version would have written it."""
    if record["version"] == 1 and record["type"] in _FROM_1:
        return record | _FROM_1[record["type"]](record)
    return record


def _reference_from_1(record: Record) -> Record:
    columns = record["profiles"]
    in_order = [column["name"] for column in columns if _is_sorted(column)]
    kept_rows = None
    if record["kept_rows"] is not None:
        design: Record = {"weights": None, "clusters": None, "in_natural_order": True, "sizes": []}
        kept_rows = {"columns": record["kept_rows"]} | design
    return {
        "by": [],
        "key": None,
        "profiles": [],
        "row_profile": None,
        "personal": [],
        "contents": [],
        "as_vectors": None,
        "model": None,
        "arrangement": {"sorted_by": [], "times": [], "incidental": in_order},
        "by_kinds": [],
        "column_notes": record["strays"],
        "header": record["columns"],
        "roles": {},
        "marginals": [[column["name"], _marginal_from_1(column)] for column in columns],
        "kept_rows": kept_rows,
    }


def _is_sorted(column: Record) -> bool:
    """Version 1 did not say, but the blocks of a sorted column meet each coarse cell once."""
    blocks = column["blocks"][:, :-1]
    used = np.count_nonzero(blocks.any(axis=0))
    is_staircase = np.count_nonzero(blocks) < len(blocks) + used
    return bool(is_staircase and used > 1 and len(blocks) > used)


def _monitor_from_1(record: Record) -> Record:
    """Its banks of sums were of another design, so they are made anew from its recent values."""
    varying = sum(np.count_nonzero(saved["cells"]) > 1 for saved in record["watchers"])
    run_length = float(record["run_length"]) * max(varying, 1)
    watchers = [
        {
            "name": saved["name"],
            "marginal": _marginal_from_1(saved),
            "settings": [run_length, record["adopt_after"] or 0, record["dependence"]],
            "banks": None,
            "changed_for": int(saved["bank"][0, 1]),
            "recent": saved["recent"],
        }
        for saved in record["watchers"]
    ]
    panel = {"watchers": watchers, "cycles": [], "relations": [], "groupings": []}
    upgraded: Record = {"panel": panel, "digest": record.get("settings"), "notes": []}
    if "place" in record:
        place = dict(record["place"])
        place["checksums"] = place.pop("opening")
        upgraded["place"] = place
    return upgraded | {"timing": None, "without_time": None}


def _marginal_from_1(column: Record) -> Record:
    renamed = {"marks": "round_cuts", "single": "float32"}
    axis = {renamed.get(key, key): value for key, value in column["partition"].items()}
    if column["kind"] == "categorical":  # it named all labels, or else none by lot
        axis["sampling_rate"] = 0.0 if column["cells"][len(axis["names"])] else 1.0
    # Version 1 kept a column of blocks for every coarse cell, used or not.
    used, coarse = np.unique(column["bands"], return_inverse=True)
    return {
        "kind": column["kind"],
        "axis": axis,
        "whole": {
            "rows": column["cells"].sum(),
            "sums": column["cells"],
            "squares": None,
            "blocks": {"stretches": [column["blocks"][:, used], coarse]},
        },
        "segments": None,
        "narrow": [],
        "largest_tie": column["largest_tie"],
    }


def _density_from_1(record: Record) -> Record:
    return {"summary": record["summary"] | {"std": None}}


def _sequential_from_1(record: Record) -> Record:
    renamed = {"bumps": "mixture", "energy": "variance_factor"}
    state = {renamed.get(key, key): value for key, value in record["state"].items()}
    # A default bandwidth that was set already looks like a given one, and so stays.
    unscaled = {"kept": np.zeros(0), "stride": 1, "until": 0}
    return {"state": state, "scaling": None if record["bandwidth"] else unscaled}


_FROM_1 = {
    "Reference": _reference_from_1,
    "Monitor": _monitor_from_1,
    "Density": _density_from_1,
    "SequentialKDE": _sequential_from_1,
}
