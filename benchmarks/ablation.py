"""What each chosen part of a method is worth: the same draws, with that part taken out.

An ablation is an edit to one module's source, made as a fresh process imports it.
`make ablations` runs them all, and `make ablations ONLY=rules` one suite.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path

import numpy as np

from benchmarks.ablations import ABLATIONS, setting
from benchmarks.common import heading
from benchmarks.rules import RULES

TESTS = Path(__file__).parent.parent / "tests"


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
    program = "import sys, benchmarks.ablation as ablation; ablation.run(*sys.argv[1:])"
    command = [sys.executable, "-W", "ignore", "-c", program, suite, *edit]
    one_thread = dict.fromkeys(
        ["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "POLARS_MAX_THREADS"], "1"
    )
    done = subprocess.run(command, capture_output=True, check=not edit, env=os.environ | one_thread)
    return json.loads(done.stdout.splitlines()[-1] if done.stdout else "{}")


def run(suite, *edit):
    """In this process, which must not have imported saltus yet. A suite may also be one test."""
    if edit:
        sys.meta_path.insert(0, _Edited(*edit))
    if "::" in suite:
        import pytest

        figures = {"fails": pytest.main(["-qx", suite]) == pytest.ExitCode.TESTS_FAILED}
    else:
        figures = getattr(import_module("benchmarks.ablation_suites"), suite)()
    print(json.dumps(figures))


def path_of(test):
    (path,) = (one for one in TESTS.rglob("test_*.py") if f"def test_{test}(" in one.read_text())
    return f"{path}::test_{test}"


def rules():
    heading("Rules, and the test that fails without each")
    cases = [(module, name, *one) for module in RULES for name, one in RULES[module].items()]

    def line(module, name, value, test):
        fails = measure(path_of(test), setting(module, name, value)).get("fails")
        return f"{module}.{name} = {value}: {test if fails else 'no effect'}"

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        print(*pool.map(line, *zip(*cases, strict=True)), sep="\n", flush=True)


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
    for chosen in sys.argv[1:] or ["rules", *ABLATIONS]:
        rules() if chosen == "rules" else main([chosen])
