"""A report's findings in plain words, the same on the page and in the terminal."""

from saltus import wording
from saltus.drift.report import VERDICTS, Compared, Report


def headline(report: Report) -> str:
    total, changed = len(report.compared), len(report.changed)
    if not total:
        return "No column could be compared."
    if not changed and report.joint and report.joint.verdict != "stable":
        return "The columns changed together, though none changed alone."
    if not changed:
        return f"No change found in {wording.plural(total, 'column')}."
    verdicts = [result.verdict for result in report.compared]
    counts = [f"{verdicts.count(name)} {name}" for name in VERDICTS[:0:-1] if name in verdicts]
    return f"{changed} of {wording.plural(total, 'column')} changed: {', '.join(counts)}."


def joint_finding(joint: Compared) -> str:
    if joint.verdict == "stable":
        return "Taken together, the columns show no change."
    leading = [name for name, share in joint.columns.items() if share >= 0.05] or [*joint.columns]
    return (
        f"Taken together, the change is {joint.verdict} (KL {amount(joint)}), "
        f"mainly in {wording.plain(', '.join(leading[:5]))}."
    )


def amount(result: Compared) -> str:
    return "≥" * result.lower_bound + wording.size(result.value)


def sizes(report: Report) -> str:
    return f"{wording.plural(report.sample_rows, 'row')} against {report.reference_rows:,}."
