"""HTML: the self-contained page, and the fragments that a notebook shows."""

import io
import re
import warnings
from collections.abc import Mapping

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from saltus.render.divergence_plot import draw
from saltus.render.records import Chart, NumbersChart, Record
from saltus.render.style import axes_or_new
from saltus.render.templating import templates

_INK = "#808690"  # legible on light and dark alike
_CHART_STYLE = {
    "svg.fonttype": "none",  # text stays text, in the reader's own font
    "svg.hashsalt": "saltus",
    "font.size": 9,
    "axes.linewidth": 0.6,
    **dict.fromkeys(["text.color", "axes.edgecolor", "xtick.color", "ytick.color"], _INK),
}


def report_page(report: Record, charts: Mapping[str, Chart], joint_chart: Chart | None) -> str:
    """`charts` has one for each compared column."""
    page = templates().get_template("page.html")
    return page.render(report=report, svg=_svg, charts=charts, joint_chart=joint_chart)


def report_fragment(report: Record) -> str:
    return templates().get_template("notebook.html").render(report=report)


def divergence_fragment(summary: str, chart: Chart) -> str:
    return templates().get_template("notebook.html").render(summary=summary, chart=chart, svg=_svg)


def _svg(chart: Chart) -> Markup:
    text = io.StringIO()
    with matplotlib.style.context(["default", _CHART_STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser has fonts that Matplotlib lacks
        figure = Figure((4.8, 2.2))
        ax = axes_or_new(figure.add_axes((0.03, 0.15, 0.94, 0.83)))
        draw(chart, ax)
        if not isinstance(chart, NumbersChart):  # make room for the rows' names
            margin = 0.04 + 0.016 * max(len(label.get_text()) for label in ax.get_yticklabels())
            ax.set_position((margin, 0.15, 0.96 - margin, 0.83))
        figure.savefig(
            text,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]),
        )
    svg = text.getvalue()
    # Inline, it needs no namespaces, size or styles of its own, and its groups need no names.
    view = re.search(r'viewBox="[^"]*"', svg)
    assert view is not None
    body = re.sub(r'(?<=<g) id="[^"]*"|(?<=>)\s*\n\s*(?=<)', "", svg[svg.index("</defs>") + 7 :])
    return Markup(f'<svg {view[0]} role="img" aria-label="chart" style="width:100%">{body}')
