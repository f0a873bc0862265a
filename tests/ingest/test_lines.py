"""Files as people save them, read without Spark: the layout, then the fields."""

from dataclasses import replace

import pyarrow as pa
import pytest

from habitus.ingest.read.fields import Matcher
from habitus.ingest.read.layout import sniff
from habitus.model.errors import HabitusError
from habitus.udfs.ingest import lines

FIELDS = ["user", "time", "location"]
CLEAN = (
    "user,time,location\n007,2012-04-03 18:09,Café\nNA,2012-04-04 08:00,78\n7,2012-04-05 09:30,8\n"
)
HEADER, *BODY = CLEAN.splitlines()
ROWS = [tuple(line.split(",")) for line in BODY]
HALF_AN_EMOJI = r'"x\ud83d"'
NUMBERED = {"user": "1", "time": "2", "location": "3"}


def read(text, mapped=None, batch_size=1000):
    """Each row's fields, or its fault."""
    matcher = Matcher("visits", mapped or {})
    layout = sniff(lines.as_lines(text).to_pylist()[: lines.HEAD_LINES], matcher.known_names)
    layout = replace(layout, fields=matcher.match(layout.columns, "f.csv"))
    raw = text.encode().splitlines()
    batches = pa.table({"source": ["f"] * len(raw), "line": raw}).to_batches(batch_size)
    found = lines.read_fields(iter(batches), {"f": layout}, {}, FIELDS, "utf-8")
    return [
        row["fault"] or tuple(row[f] for f in FIELDS)
        for batch in found
        for row in batch.to_pylist()
    ]


def each_line(change):
    return "\n".join(change(line) for line in CLEAN.splitlines())


VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": each_line(lambda line: "  ".join(f'"{cell}"' for cell in line.split(","))),
    "padding": CLEAN.replace(",", " , "),
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "all quoted": each_line(lambda line: ", ".join(f'"{cell}"' for cell in line.split(","))),
    "blank lines": CLEAN.replace("\n", "\n\n  \n,,\n"),
    "title": "Check-ins by user\nExported,2024-01-01\n\n" + CLEAN,
    "padded title": "Check-ins,,\nsep=,,\n,,\n" + CLEAN,
    "trailing comma": each_line(lambda line: line + ","),
    "trailing comma in rows only": HEADER + "\n" + ",\n".join(BODY) + ",",
    "trailing comma in one row": CLEAN.replace("78", "78,"),
    "repeated header": CLEAN.replace("NA,", f"\ufeff{HEADER}\nNA,"),
    "other order": each_line(lambda line: ",".join(line.split(",")[::-1])),
    "synonyms": CLEAN.replace(HEADER, " CARD_ID,TapTime ,station"),
    "semicolons inside a column": each_line(lambda line: line + ",a;b;c;d;e"),
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "JSON lines": "\n".join(
        f'{{"location": "{c}", "user": {{"id": "{a}"}}, "time": "{b}"}}' for a, b, c in ROWS
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_as_the_clean_file(name):
    assert read(VARIANTS[name]) == ROWS


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_headerless_file_loses_no_row_to_a_header(delimiter):
    text = "\n".join(
        f"{line},33.5".replace(",", delimiter).replace(".", ",", delimiter != ",") for line in BODY
    )
    assert read(text, NUMBERED) == ROWS


def test_a_header_is_skipped_when_columns_are_given_by_number():
    assert read(CLEAN.replace(HEADER, "wer,wann,wo"), NUMBERED) == ROWS


def test_numbers_in_json_stay_as_typed():
    line = '{"user": 9007199254740993, "time": 1333476540, "location": 1.10}'
    assert read(f"{line}\n{line.replace('1.10', HALF_AN_EMOJI)}\n{line[:-9]}\n{line}") == [
        ("9007199254740993", "1333476540", "1.10"),
        lines.NOT_JSON,
        lines.NOT_JSON,
        ("9007199254740993", "1333476540", "1.10"),
    ]


@pytest.mark.parametrize("batch_size", [1, 2, 1000])
def test_quoted_commas_quotes_and_line_breaks_stay_in_their_field(batch_size):
    text = CLEAN.replace("Café", '"a,b\n""c"",1,2\nd"').replace("78", '12" pizza')
    assert [row[2] for row in read(text, batch_size=batch_size)] == [
        'a,b\n"c",1,2\nd',
        '12" pizza',
        "8",
    ]


@pytest.mark.parametrize("batch_size", [1, 1000])
def test_a_stray_quote_costs_its_own_row_only(batch_size):
    text = CLEAN.replace("Café", '"Café').replace(",8", ',"8"')
    assert read(text, batch_size=batch_size) == [lines.OPEN_QUOTE, *ROWS[1:]]


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    text = CLEAN.replace("Café", '"Café').replace(",8", ',8"')
    assert read(text) == [lines.OPEN_QUOTE, ROWS[1], (*ROWS[2][:2], '8"')]


def test_a_first_row_with_no_time_is_not_taken_for_a_header():
    assert read("\n".join(["alice,,home", *BODY]), NUMBERED) == [("alice", None, "home"), *ROWS]


def test_a_row_of_the_wrong_width_is_a_fault_and_is_not_shifted():
    assert read(CLEAN + "a,b,2012-04-03 18:09,c\nd,2012-04") == [*ROWS, *[lines.WRONG_WIDTH] * 2]


@pytest.mark.parametrize(
    ("header", "mapped", "message"),
    [
        ("who,time,location", {}, "give --map user=COLUMN, from its columns: who, time, location"),
        (
            "user,time,timestamp",
            {"location": "1"},
            "'time' .* and 'timestamp' .* could each be the time",
        ),
        (
            HEADER,
            {"user": "card"},
            "no column 'card'; give --map user= one of its columns: user, time",
        ),
        ("user,time,lat", {}, "--map location=COLUMN --map lon=COLUMN"),
    ],
)
def test_columns_that_do_not_settle_a_field_are_an_error_that_lists_them(header, mapped, message):
    with pytest.raises(HabitusError, match=message):
        read(CLEAN.replace(HEADER, header), mapped)
