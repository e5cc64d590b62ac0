"""Repeated text is read once for each distinct value, and gives what each row would."""

import numpy as np
import polars as pl
import pytest

import saltus
from saltus.partitions import hashing
from saltus.sources.columns import Untyped
from saltus.sources.distinct import Coded, factorised
from saltus.sources.files import text
from saltus.sources.inputs import open_table
from saltus.sources.kinds.surveying_text import survey_cells
from saltus.sources.parts.dictionary import Dictionary
from tests.conftest import findings


@pytest.mark.parametrize("distinct", [1, 7, 3000])
def test_keys_are_numbered_as_a_dictionary_would(distinct, rng):
    keys = rng.integers(distinct, size=5000).astype(np.uint64) << np.uint64(12)  # which collide
    numbers = {}
    expected = [numbers.setdefault(key, len(numbers)) for key in keys.tolist()]
    firsts, codes, counts = factorised(keys)
    assert codes.tolist() == expected
    assert firsts.tolist() == [expected.index(number) for number in range(len(numbers))]
    assert counts.tolist() == np.bincount(expected).tolist()


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["", "b", "a" * 30])])
def test_labels_of_any_type_come_back_from_their_codes(dtype):
    labels = ["b", None, "", "a" * 30, "b", None]
    coded = Coded.of(pl.Series(labels, dtype=dtype))
    assert coded.distinct.gather(coded.codes).to_list() == labels
    assert len(coded.distinct) == 4


def test_a_dictionarys_census_is_that_of_its_rows(rng):
    cells = ["7", "007", "1,250", "2.5", "n/a", None, "ERROR", " x", "true", "2027-01-31"]
    chunks = [pl.Series(rng.choice(cells[:known], 200).tolist()) for known in (3, 10, 6)]
    dictionary = Dictionary(".")
    for chunk in chunks:
        codes = dictionary.encode(Untyped(chunk))
        assert dictionary.cells.text.gather(codes).to_list() == chunk.to_list()
    assert dictionary.census() == survey_cells(Untyped(pl.concat(chunks)))[0]


def test_a_column_that_stops_repeating_or_turns_into_codes(rng, tmp_path, monkeypatch):
    few, many = rng.integers(10, 15, 3000), rng.integers(10**4, 10**9, 3000)
    frame = pl.DataFrame(
        {"amount": np.append(few, many), "zip": [*few.astype(str), *["02139"] * 3000]}
    )
    frame.write_csv(path := tmp_path / "t.csv")
    monkeypatch.setattr(text, "BLOCK_BYTES", 4096)
    table = open_table(path, "table")
    assert table.whole("amount").tolist() == frame["amount"].to_list()
    assert table.whole("zip").to_list() == frame["zip"].to_list()
    assert findings(saltus.compare(path, frame)) == findings(saltus.compare(frame, frame))


def test_rows_hash_alike_only_if_they_are_equal(rng):
    numbers, labels = rng.integers(40, size=(2, 3000)), rng.choice(["a", "b", None], 3000).tolist()
    hashes = hashing.of_rows([*numbers, pl.Series(labels)])
    assert len(set(hashes.tolist())) == len(set(zip(*numbers.tolist(), labels, strict=True)))
    retyped = [pl.Series(numbers[0]), numbers[1] * 1.0, pl.Series(labels, dtype=pl.Categorical)]
    np.testing.assert_array_equal(hashing.of_rows(retyped), hashes)


def test_a_density_takes_a_frame_of_one_column():
    frame = pl.DataFrame({"x": [1.0, 2.0, 6.0]})
    for table in (frame, frame.to_pandas(), frame.to_arrow(), frame.to_dict()):
        assert saltus.Density(table).mean() == 3
        assert saltus.SequentialKDE().update(table).count == 3
