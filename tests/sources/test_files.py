"""Each way of saving a table gives what the clean file gives."""

import gzip
import json
import tracemalloc

import numpy as np
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import saltus
from saltus import File
from saltus.sources.files import text
from saltus.sources.inputs import open_table
from saltus.sources.parts import spool

rng = np.random.default_rng(0)
TABLE = pl.DataFrame(
    {
        "unit price": rng.lognormal(7, 1, 400).round(2),
        "town": rng.choice(["Zürich", "São Paulo", "Köln", None], 400).tolist(),
        "units": [*rng.poisson(3, 399).tolist(), 1.5],
        "tiny": [None if i % 7 == 3 else x for i, x in enumerate(rng.normal(0, 1e-11, 400))],
        "paid": rng.random(400) < 0.5,
    },
    strict=False,
)
CLEAN = TABLE.write_csv()
HEADER, BODY = CLEAN.split("\n", 1)


def spelled(style, separator=","):
    prices = pl.Series([style(f"{price:,.2f}") for price in TABLE["unit price"]])
    return TABLE.with_columns(prices.alias("unit price")).write_csv(separator=separator)


TEXTS = {
    "clean": CLEAN,
    "tabs": TABLE.write_csv(separator="\t"),
    "semicolons and decimal commas": TABLE.write_csv(separator=";", decimal_comma=True),
    "quoted decimal commas": TABLE.write_csv(decimal_comma=True),
    "thousands": spelled(str),
    "thousands by points": spelled(lambda x: x.translate(str.maketrans(",.", ".,")), ";"),
    "thousands by spaces": spelled(lambda x: x.replace(",", "\N{NARROW NO-BREAK SPACE}")),
    "currency": spelled(lambda x: f"${x}"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "titles": "Sales report\nExported 2024-01-01\n\n" + CLEAN,
    "padded titles": "Sales report,,,,\n,,,,\n" + CLEAN,
    "empty rows": f"{HEADER}\n\n,,,,\n{BODY}\n\n",
    "empty columns": "".join(f",{line},,\n" for line in CLEAN.splitlines()),
    "trailing commas": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "footer": CLEAN + "\nSource: head office\n",
    "totals": CLEAN + "Total,,1200,,\n",
    "spaces": CLEAN.replace(",", " , "),
    "all quoted": TABLE.write_csv(quote_style="always").replace('","', '", "'),
    "capital booleans": CLEAN.replace("true", "TRUE").replace("false", "False"),
    **{
        f"missing as {w}": TABLE.write_csv(null_value=w) for w in ("NA", "n/a", "NULL", "#N/A", "-")
    },
}
BYTES = {name: text.encode() for name, text in TEXTS.items()} | {
    **{code: CLEAN.encode(code) for code in ("utf-8-sig", "latin-1", "utf-16", "utf-16-le")},
    "gzip": gzip.compress(CLEAN.encode()),
}


def contents(source):
    table = open_table(source, "table")
    frame = pl.DataFrame({name: table.whole(name) for name in table.kinds}, nan_to_null=True)
    return frame.cast({pl.Boolean: pl.String})


@pytest.fixture(params=["whole", "in blocks"])
def block_size(request, monkeypatch):
    if request.param == "in blocks":
        monkeypatch.setattr(text, "BLOCK_BYTES", 4096)
        monkeypatch.setattr(spool, "MEMORY_BYTES", 5000)


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize("variant", BYTES)
def test_text(variant, tmp_path):
    (tmp_path / "t.csv").write_bytes(BYTES[variant])
    assert_frame_equal(contents(tmp_path / "t.csv"), contents(TABLE), rel_tol=1e-15, abs_tol=0)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("t.parquet", TABLE.write_parquet),
        ("t.arrow", TABLE.write_ipc),
        ("t.jsonl", TABLE.write_ndjson),
        (
            "n.jsonl",
            lambda path: path.write_text(
                "\n".join(map(json.dumps, TABLE.fill_null(np.nan).to_dicts())).replace(
                    '"NaN"', "null"
                )
            ),
        ),
        ("t.xlsx", lambda path: TABLE.write_excel(path, position="B3")),
    ],
)
def test_other_formats(name, write, tmp_path):
    write(tmp_path / name)
    assert_frame_equal(contents(tmp_path / name), contents(TABLE), rel_tol=1e-14, abs_tol=0)


@pytest.mark.parametrize("suffixes", [("csv", "csv"), ("parquet", "parquet"), ("csv", "parquet")])
def test_globs_and_folders(suffixes, tmp_path):
    parts = TABLE[:150], TABLE[150:].rename(str.upper).select(pl.nth(4, 3, 2, 1, 0))
    for number, (part, suffix) in enumerate(zip(parts, suffixes, strict=True)):
        getattr(part, f"write_{suffix}")(tmp_path / f"part{number}.{suffix}")
    (tmp_path / "_SUCCESS").touch()
    for source in (tmp_path, tmp_path / "part*"):
        assert_frame_equal(contents(source), contents(TABLE))


def test_names_may_differ_in_case_and_spaces():
    report = saltus.compare(TABLE.rename({"unit price": " UnitPrice"}), TABLE)
    assert report["unit price"].verdict == "stable"


@pytest.mark.usefixtures("block_size")
def test_stray_words_and_dropped_rows_are_reported(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text(f"A title\n{CLEAN}oops,Köln,1,,true\n\n#DIV/0!,Köln,1,,true\nThe end\n")
    report = saltus.compare(path, TABLE)
    assert (report.sample_rows, report["unit price"].kind) == (402, "numeric")
    for phrase in (
        '2 non-numbers counted as missing: "#DIV/0!", "oops"',
        "1 title row",
        "1 empty row",
        "a footer: line 406 of t.csv",
    ):
        assert phrase in " ".join(repr(report).split())


@pytest.mark.usefixtures("block_size")
def test_quotes(tmp_path):
    (tmp_path / "t.csv").write_text("a,b\n" + '1,"x,\ny"\n' * 2000 + '2,5" disk\n3,z\n')
    assert contents(tmp_path / "t.csv")["b"].to_list() == ["x,\ny"] * 2000 + ['5" disk', "z"]


def test_a_blank_line_in_one_column_is_a_missing_value(tmp_path):
    (tmp_path / "t.csv").write_text("x\n1\n\n2\n\n\n")
    assert contents(tmp_path / "t.csv")["x"].to_list() == [1, None, 2]


@pytest.mark.parametrize(
    ("content", "message", "option", "expected"),
    [
        (
            b"a;b\n1,234;x\n2,345;y\n",
            "1,234 could part thousands.*--decimal",
            {"decimal": ","},
            1.234,
        ),
        (b"a\n1,500\n2,500\n", "could part thousands.*--decimal", {"decimal": "."}, 1500),
        (b"1.5,2.5\n7,8\n", "holds numbers.*--header-row", {"header_row": 1}, 7),
    ],
)
def test_ambiguity_names_the_option_that_settles_it(content, message, option, expected, tmp_path):
    (path := tmp_path / "t.csv").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        contents(path)
    assert contents(File(path, **option))[0, 0] == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("z.csv", b"\n", "is empty"),
        ("z.csv", CLEAN.encode()[:-30], "middle of a row"),
        ("z.csv", CLEAN.encode() + b"1,a,2,3,true,6\n1,a,2,3,true\n", "line 402: 6 fields"),
        ("z.csv", CLEAN.encode() + b'1,"a,2,3,true\n1,a,2,3,true\n', "line 402: a quote"),
        ("z.csv", b"other\n1\n", "no column in common"),
        ("z.csv", b"a,a\n1,2\n", "two columns named"),
        ("z.csv.gz", BYTES["gzip"][:-200], "cannot read"),
        ("z.parquet", b"PAR1" + bytes(100), "cannot read"),
        ("z.xlsx", b"PK", "cannot read"),
        ("z.jsonl", b'{"units": 1}\n{"units": ', "line 2 is not a JSON record"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_among_many_is_named(name, content, message, tmp_path, run):
    (tmp_path / "a.csv").write_text(CLEAN)
    (tmp_path / name).write_bytes(content)
    result = run("fit", tmp_path, "--output", tmp_path / "out.saltus")
    assert result.returncode == 2
    assert name in result.stderr
    assert message in result.stderr
    assert not (tmp_path / "out.saltus").exists()


@pytest.mark.parametrize(
    "text",
    [
        "Report,2024\n\nx,g\n1.5,a\n-2.5,Total Energies\n",
        "# made by a, b\n# c\nx,g\n1.5,a\n\N{MINUS SIGN}2.5,b\n",
        "x,g\n1.5,a\n-2.5,b\n-1,Total\n",
        "x\n1,5\n-2,5\n",
        "x\n1.500\n-2.500\n",
    ],
)
def test_narrow_tables(text, tmp_path):
    (tmp_path / "t.csv").write_text(text)
    assert contents(tmp_path / "t.csv")["x"].to_list() == [1.5, -2.5]


def test_the_reference_settles_what_a_column_holds(tmp_path):
    (path := tmp_path / "t.csv").write_text("x,zip\n" + "ERROR,01234\nERROR,01234\n1,99999\n" * 50)
    report = saltus.compare(path, {"x": [1] * 150, "zip": ["01234", "01234", "99999"] * 50})
    assert (report["x"].verdict, report["zip"].verdict) == ("major", "stable")


def test_a_guessed_encoding_is_named(tmp_path):
    (path := tmp_path / "t.csv").write_bytes("town\nКазань\n".encode("cp1251"))  # noqa: RUF001
    assert "Windows-1252; if that is wrong, use --encoding" in open_table(path, "t").notes[0]
    assert contents(File(path, encoding="cp1251")).item() == "Казань"


def rows_of(text, tmp_path, name="t.csv", **options):
    (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return contents(File(tmp_path / name, **options)).rows()


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize(
    ("separator", "first", "second"),
    [
        (",", '"big', '"big'),
        ("\t", '"Weird', '5" nail'),
        ("\t", '"Weird', 'nail 5"'),
        (",", '"', '"'),
    ],
)
def test_two_stray_quotes_swallow_no_rows(separator, first, second, tmp_path):
    items = ["item", *["cable"] * 2000]
    items[900], items[1500] = first, second
    with pytest.raises(ValueError, match="line 901: a quote opens here and runs to line 1,501"):
        rows_of("".join(f"{item}{separator}x\n" for item in items), tmp_path)


@pytest.mark.parametrize("title", ["", "Sales, by region\n"])
@pytest.mark.parametrize(("separator", "cell"), [("\t", "430,41,265,52"), (";", "a|b|c|d")])
def test_the_separator_is_the_headers_own(title, separator, cell, tmp_path):
    text = f"{title}name{separator}tags\n" + f"x{separator}{cell}\n" * 30
    assert rows_of(text, tmp_path) == [("x", cell)] * 30


def test_old_line_ends_around_a_line_break_and_a_long_cell(tmp_path):
    long = "y" * 200_000
    text = "a,b\r" + f'1,"x\ny"\r2,"{long}"\r' * 3
    assert rows_of(text, tmp_path) == [(1, "x\ny"), (2, long)] * 3


def test_a_stray_byte_is_an_error_with_its_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 4096)
    with pytest.raises(ValueError, match=r"line 402: this is not text in utf-8.*--encoding"):
        rows_of(CLEAN.encode() + b"1,\xe9,2,3,true\n", tmp_path)


@pytest.mark.parametrize("second", ["Weight,Shop", "kg,"])
def test_a_second_header_is_not_data(second, tmp_path):
    text = f"Q1,Q2\n{second}\n" + "1.5,a\n2.5,b\n" * 5
    with pytest.raises(ValueError, match=r"rows 1 and 2 both look like headers.*--header-row"):
        rows_of(text, tmp_path)
    assert rows_of(text, tmp_path, header_row=1) == [(1.5, "a"), (2.5, "b")] * 5


def test_a_row_of_gaps_is_kept_where_each_column_has_gaps(tmp_path):
    rows = [(1, None), (None, None), (None, "x"), (2, "y")]
    assert rows_of("a,b\n1,\n,\n\n,x\n2,y\n", tmp_path) == rows


@pytest.mark.usefixtures("block_size")
@pytest.mark.parametrize("indent", [None, 2])
def test_an_odd_json_column_affects_no_other(indent, tmp_path):
    records = [{"x": i, "odd": [i] if i % 2 else i, "y": i or False} for i in range(1000)]
    (path := tmp_path / "t.json").write_text(json.dumps(records, indent=indent))
    table = open_table(path, "table")
    assert (table.rows, table.kinds) == (1000, {"x": "numeric", "odd": "nested", "y": "numeric"})
    assert table.column_notes == {"y": "1 non-number counted as missing"}
    path.write_text(json.dumps(records)[:-1])
    with pytest.raises(ValueError, match="cut short"):
        open_table(path, "table")


@pytest.mark.parametrize(
    "late", [{"x": 0.5}, {"x": "?"}, {"gap": 2}, {"new": None}, {"new": 'a": 1'}, {"é": "x"}]
)
def test_json_lines_whose_last_record_differs_read_as_an_array_does(late, tmp_path):
    records = [{"x": i, "gap": None, "note": '"x": 1,'} for i in range(500)] + [late]
    (lines := tmp_path / "t.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    (array := tmp_path / "t.json").write_text(json.dumps(records))
    found, expected = open_table(lines, "table"), open_table(array, "table")
    assert (found.kinds, found.column_notes) == (expected.kinds, expected.column_notes)
    for name in ("x", "gap"):
        np.testing.assert_array_equal(found.whole(name), expected.whole(name))


def test_nested_keys_that_are_ever_new_cost_no_memory(tmp_path):
    lines = (json.dumps({"x": i, "more": {f"key{i}": i}}) for i in range(6000))
    (path := tmp_path / "t.jsonl").write_text("\n".join(lines))
    tracemalloc.start()
    table = open_table(path, "table")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert table.kinds == {"x": "numeric", "more": "list"}
    assert peak < 200 * path.stat().st_size


def test_the_visible_sheet_is_read_and_an_error_cell_is_missing(tmp_path):
    book = openpyxl.Workbook()
    for sheet, name in ((book.active, "old"), (book.create_sheet(), "new")):
        for row in [[name, "k"], *[[1.234, "a"]] * 20]:
            sheet.append(row)
    book.worksheets[0].sheet_state, book.active = "hidden", 1
    sheet["A3"].value, sheet["A3"].data_type = "#SPILL!", "e"
    book.save(tmp_path / "t.xlsx")
    assert contents(tmp_path / "t.xlsx")["new"].to_list() == [1.234, None, *[1.234] * 18]


def test_each_file_of_a_folder_is_read_or_named(tmp_path):
    files = {
        "k=a%2Fb/1.csv": "x\n1\n",
        "k=__HIVE_DEFAULT_PARTITION__/2.csv": "x,y\n2,later\n",
        **dict.fromkeys(["_SUCCESS", "b.txt", "manifest.json"], '{"x": 3}'),
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert contents(tmp_path).select("x", "y", "k").rows() == [(2, "later", None), (1, None, "a/b")]
    assert open_table(tmp_path, "table").notes == [
        'left out 3 files: "_SUCCESS", "b.txt", "manifest.json"',
        "'y' is absent from 1 of 2 files, and missing in their rows",
    ]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    TABLE.write_csv(tmp_path / "t.csv")
    saltus.Reference.fit("~/t.csv").save("~/r.saltus")
    assert saltus.load("~/r.saltus").rows == saltus.compare("~/*.csv", "~/r.saltus").sample_rows


def test_a_header_that_comes_again_is_no_row(tmp_path):
    assert rows_of("x,k\n1,a\n" * 3, tmp_path) == [(1, "a")] * 3
    assert len(rows_of("x,k\nx,k\nx,a\nb,k\n", tmp_path)) == 3


def test_links_and_empty_files_are_named(tmp_path):
    (folder := tmp_path / "t").mkdir()
    (folder / "a.csv").write_text("x\n1\n")
    (folder / "b.csv").touch()
    (folder / "link").symlink_to(tmp_path)
    assert open_table(folder, "table").notes == ['left out 2 files: "b.csv", "link"']


@pytest.mark.parametrize("name", ["^a.*$", "*", "a\\b"])
@pytest.mark.parametrize("write", ["write_csv", "write_ndjson", "write_parquet"])
def test_a_name_is_never_a_pattern(name, write, tmp_path):
    table = pl.DataFrame({name: ["p ", "q"] * 50, "ab": [1.5, 2.5] * 50})
    getattr(table, write)(tmp_path / "t")
    for source in (tmp_path / "t", table):
        assert list(saltus.compare(source, source, by=name).groups) == ["p", "q"]
        assert saltus.compare(source, source)[name].verdict == "stable"
