"""Users' programs pass a strict type checker, and their slips do not."""

import pickle

import pytest
from mypy import api

import saltus

PROGRAM = """
import saltus

report: saltus.Report = saltus.compare("a.csv", "b.csv", by=["a", "b"], weights="w")
psi: float = report["x"].psi
low: float = report.groups["a"]["x"].interval[0]
reason: str | None = report["x"].reason
regions: list[saltus.Region] = list(report["x"].regions)
clause: saltus.Clause = regions[0].clauses[0]
either: saltus.Compared | saltus.Checked | saltus.Skipped = report["x"]
back: saltus.Return = saltus.Monitor([1.0]).returns[0]
guarantees: saltus.Guarantees = saltus.Spacing().guarantees
condition: saltus.Condition = guarantees["a"]
report["x"].pis
"""


def test_results_are_typed(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    output, _, _ = api.run(["--strict", "--no-error-summary", str(program)])
    (error,) = output.splitlines()
    assert 'no attribute "pis"' in error


def test_a_skipped_column_says_why_it_has_no_figures():
    report = pickle.loads(pickle.dumps(saltus.compare({"a": [1], "b": [1]}, {"a": [1]})))
    with pytest.raises(AttributeError, match="only in the sample"):
        _ = report["b"].psi
