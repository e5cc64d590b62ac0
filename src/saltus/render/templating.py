"""The templates of the pages, in which users' text is always escaped."""

from functools import cache

import jinja2

from saltus.basics import wording
from saltus.basics.version import __version__
from saltus.render import sentences, trends
from saltus.render.records import History


@cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("saltus.render"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(sentences=sentences, trends=trends, version=__version__)
    environment.filters.update(
        size=wording.size, percent=wording.percent, plain=wording.plain, chance=wording.chance
    )
    return environment


def history_page(history: History) -> str:
    return templates().get_template("history.html").render(history=history)
