"""What each chosen part of a method is worth: the same draws, with that part taken out.

An ablation is an edit to one module's source, made as a fresh process imports it.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

import numpy as np

from benchmarks.ablations import ABLATIONS
from benchmarks.common import heading


class _Edited(SourceFileLoader):
    """Finds and loads one module, with one edit and no cache of its compiled loops."""

    def __init__(self, module, old, new):
        self.module, self.old, self.new = f"saltus.{module}", old, new

    def find_spec(self, name, path, target=None):
        if name != self.module:
            return None
        spec = PathFinder.find_spec(name, path)
        self.name, self.path, spec.loader = name, spec.origin, self
        return spec

    def get_code(self, name):
        source = Path(self.path).read_text().replace(self.old, self.new)
        return compile(source, "<edited>", "exec")  # Numba caches only what is in a file


def measure(suite, edit=()):
    """By kind of figure and by case; nothing if the edit makes the method fail."""
    command = [sys.executable, "-W", "ignore", "-m", "benchmarks.ablation", suite, *edit]
    one_thread = dict.fromkeys(
        ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS"], "1"
    )
    done = subprocess.run(command, capture_output=True, check=not edit, env=os.environ | one_thread)
    return json.loads(done.stdout or "{}")


def changes(kind, before, after):
    """The mean change, the largest rise and the largest fall. Amounts change by ratios."""
    old, new = (np.array([*one.values()]) for one in (before, after))
    is_amount = kind in ("error", "run length", "delay", "regions")
    moves = np.log(new / old) if is_amount else new - old
    extremes = [
        at for at in dict.fromkeys([moves.argmax(), moves.argmin()]) if abs(moves[at]) > 0.01
    ]
    if not extremes:
        return None
    mean = np.expm1(moves.mean()) if is_amount else moves.mean()
    cases = (f"{list(before)[at]}: {old[at]:.3g} to {new[at]:.3g}" for at in extremes)
    return f"{kind} {mean:+.1%} ({'; '.join(cases)})"


def main(suites=ABLATIONS, only=""):
    """`only` is a pattern for the names of the parts."""
    for suite in suites:
        edits = {name: edit for name, edit in ABLATIONS[suite].items() if re.search(only, name)}
        if not edits:
            continue
        heading(f"Ablations of {suite}")
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            figures = pool.map(partial(measure, suite), [(), *edits.values()])
            whole = next(figures)
            for name, without in zip(edits, figures, strict=True):
                found = [changes(kind, whole[kind], one) for kind, one in without.items()]
                said = [*filter(None, found)] or ["no effect" if without else "it fails"]
                print(f"{name}:", *said, sep="\n    ", flush=True)


if __name__ == "__main__":
    suite, *edit = sys.argv[1:]
    if edit:
        sys.meta_path.insert(0, _Edited(*edit))
    from benchmarks import ablation_suites

    print(json.dumps(getattr(ablation_suites, suite)()))
