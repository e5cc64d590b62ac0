"""A report's findings in plain words, the same on the page and in the terminal."""

from saltus import wording
from saltus.drift.report import VERDICTS, Report


def headline(report: Report) -> str:
    total, changed = len(report.compared), len(report.changed)
    if not total:
        return "No column could be compared."
    if not changed:
        return f"No change found in {wording.plural(total, 'column')}."
    verdicts = [result.verdict for result in report.compared]
    counts = [f"{verdicts.count(name)} {name}" for name in VERDICTS[:0:-1] if name in verdicts]
    return f"{changed} of {wording.plural(total, 'column')} changed: {', '.join(counts)}."


def sizes(report: Report) -> str:
    return f"{wording.plural(report.sample_rows, 'row')} against {report.reference_rows:,}."
