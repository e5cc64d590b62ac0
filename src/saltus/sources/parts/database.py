"""A database's rows, through ADBC."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any
from urllib.parse import quote, unquote

from saltus.errors import InputError
from saltus.sources.columns import Untyped
from saltus.sources.failures import import_extra, reading
from saltus.sources.locations import Query, password_in, sqlite_path
from saltus.sources.parts.part import Notes, Wanted
from saltus.sources.parts.spool import Chunk, Spool, Store
from saltus.sources.parts.streams import arrow_chunks

_TABLE_NAME = re.compile(r'(\w+|"[^"]+")(\.(\w+|"[^"]+"))*')
_SPACED_NAME = re.compile(r"(?i)(?!(select|with|table|values)\b)\w+([ -]\w+){1,2}")
_CONNECT_SECONDS = 5


def open_query(query: Query, wanted: Wanted, store: Store) -> Spool:
    return Spool(str(query), partial(_read, query), wanted, store, is_repeatable=False)


def _read(query: Query, wanted: Wanted, notes: Notes) -> Iterator[Chunk]:
    sql = query.sql.strip().rstrip(";")
    if _TABLE_NAME.fullmatch(sql):
        sql = f"SELECT * FROM {sql}"
    elif _SPACED_NAME.fullmatch(sql):
        sql = f'SELECT * FROM "{sql}"'
    is_sqlite = query.uri.startswith("sqlite:")
    driver = import_extra(f"adbc_driver_{'sqlite' if is_sqlite else 'postgresql'}.dbapi", "sql")
    address = _sqlite_address(query.uri) if is_sqlite else _postgresql_address(query.uri)
    try:
        with reading(str(query), Exception), driver.connect(address) as db, db.cursor() as cursor:
            yield from _as_cells(cursor, sql) if is_sqlite else _run(cursor, sql)
    except InputError as error:
        raise InputError(query.without_password(str(error))) from None


def _run(cursor: Any, sql: str) -> Iterator[Chunk]:
    cursor.execute(sql)
    return arrow_chunks(cursor.fetch_arrow())


def _as_cells(cursor: Any, sql: str) -> Iterator[Chunk]:
    """SQLite's values each have their own type, but the driver goes by the first rows' alone."""
    (names,) = (chunk.header for chunk in _run(cursor, f"SELECT * FROM ({sql}\n) LIMIT 0"))
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    as_text = "CASE typeof({0}) WHEN 'real' THEN quote({0}) WHEN 'blob' THEN hex({0}) "
    as_text += "ELSE coalesce({0} || '', '') END AS {0}"
    # The offset keeps SQLite from merging the two selects, and so computing each value twice.
    select = f"SELECT {', '.join(map(as_text.format, quoted))} FROM "
    for chunk in _run(cursor, f"{select} (SELECT * FROM ({sql}\n) LIMIT -1 OFFSET 0)"):
        columns: Any = chunk.columns
        cells = {name: Untyped(columns[name].replace("", None)) for name in columns}
        yield chunk._replace(columns=cells)


def _sqlite_address(uri: str) -> str:
    path = sqlite_path(uri)
    if not path.is_file():
        raise InputError(f"cannot read {uri}: there is no file {path.resolve()}")
    return f"{path.resolve().as_uri()}?mode=ro"


def _postgresql_address(uri: str) -> str:
    """With its password escaped, since the driver would quote what it cannot parse."""
    password = password_in(uri)
    uri = uri.replace(f":{password}@", f":{quote(unquote(password), safe='')}@", 1)
    uri = re.sub(r"^\w+(\+\w+)?:", "postgresql:", uri)
    if "connect_timeout=" in uri:
        return uri
    return f"{uri}{'&' if '?' in uri else '?'}connect_timeout={_CONNECT_SECONDS}"
