"""Files as people save them, read without an engine: the layout, then the fields."""

import pytest

from habitus.model.errors import HabitusError
from habitus.model.reasons import NOT_JSON, OPEN_QUOTE, WRONG_WIDTH
from reading import cells_of

FIELDS = ["user", "time", "location"]
CLEAN = (
    "user,time,location\n007,2012-04-03 18:09,Café\nNA,2012-04-04 08:00,78\n7,2012-04-05 09:30,8\n"
)
HEADER, *BODY = CLEAN.splitlines()
ROWS = [tuple(line.split(",")) for line in BODY]
HALF_AN_EMOJI = r'"x\ud83d"'
NUMBERED = {"user": "1", "time": "2", "location": "3"}


def read(text, mapped=None, block_size=1000, **options):
    """Each row's fields, or its fault. A block has at least `block_size` characters."""
    rows = cells_of(text.encode(), block_size, map=mapped or {}, **{"missing": ""} | options)
    return [row["fault"] or tuple(row[field] for field in FIELDS) for row in rows]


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
    "comments": "# Check-ins\n% 3 2012-04-03 18:09,3,3\n" + CLEAN,
    "header in a comment": "# Check-ins\n# " + CLEAN,
    "decomposed accents": CLEAN.replace("é", "e\u0301"),
    "JSON lines": "\n".join(
        f'{{"location": "{c}", "user": {{"id": "{a}"}}, "time": "{b}"}}' for a, b, c in ROWS
    ),
}
VARIANTS["JSON lines with CR"] = VARIANTS["JSON lines"].replace("\n", "\r")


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
        NOT_JSON,
        NOT_JSON,
        ("9007199254740993", "1333476540", "1.10"),
    ]


@pytest.mark.parametrize("block_size", [1, 2, 1000])
def test_quoted_commas_quotes_and_line_breaks_stay_in_their_field(block_size):
    text = CLEAN.replace("Café", '"a,b\n""c"",1,2\nd"').replace("78", '12" pizza')
    assert [row[2] for row in read(text, block_size=block_size)] == [
        'a,b\n"c",1,2\nd',
        '12" pizza',
        "8",
    ]


@pytest.mark.parametrize("block_size", [1, 1000])
def test_a_stray_quote_costs_its_own_row_only(block_size):
    text = CLEAN.replace("Café", '"Café').replace(",8", ',"8"')
    assert read(text, block_size=block_size) == [OPEN_QUOTE, *ROWS[1:]]


def test_two_stray_quotes_do_not_swallow_the_rows_between_them():
    text = CLEAN.replace("Café", '"Café').replace(",8", ',8"')
    assert read(text) == [OPEN_QUOTE, ROWS[1], (*ROWS[2][:2], '8"')]


@pytest.mark.parametrize("time", ["", r"\N", "NULL"])
def test_a_first_row_with_no_time_is_not_taken_for_a_header(time):
    assert read("\n".join([f"al,{time},home", *BODY]), NUMBERED) == [("al", None, "home"), *ROWS]
    assert read("\n".join(["al,soon,Café", *BODY]), NUMBERED) == [("al", "soon", "Café"), *ROWS]


def test_a_row_of_the_wrong_width_is_a_fault_and_is_not_shifted():
    assert read(CLEAN + "a,b,2012-04-03 18:09,c\nd,2012-04") == [*ROWS, *[WRONG_WIDTH] * 2]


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


@pytest.mark.parametrize("block_size", [1, 1000, 10**6])
def test_a_quote_that_closes_150_lines_later_takes_no_row_with_it(block_size):
    between = [f"u{user},2012-04-03 18:09,a" for user in range(150)]
    text = "\n".join([HEADER, 'a,2012-04-03 18:09,"open', "", *between, 'z,2012-04-03 18:09,12"'])
    first, *rest = read(text, block_size=block_size)
    assert (first, len(rest), rest[-1][2]) == (OPEN_QUOTE, 151, '12"')


def test_a_line_break_in_an_address_with_commas_stays_in_its_field():
    text = 'user,location,time\nu,"12 High St\nLondon, UK",2012-04-03 18:09\n'
    assert read(text) == [("u", "2012-04-03 18:09", "12 High St\nLondon, UK")]


def test_two_fields_of_a_row_may_span_lines_and_keep_their_spaces():
    text = 'user,time,location\n"a \n b",2012-04-03 18:09,"c,\nd"\n'
    assert read(text) == [("a \n b", "2012-04-03 18:09", "c,\nd")]


@pytest.mark.parametrize("time", ["20120403T1809", "Apr03-2012 1809"])
def test_a_first_row_is_no_header_however_its_time_is_written(time):
    assert read(f"u1,{time},home\nu2,{time},work", NUMBERED) == [
        ("u1", time, "home"),
        ("u2", time, "work"),
    ]


def test_comments_above_a_headerless_file_are_no_rows():
    text = "% sym positive\n% 3 3 3\n1 1246262420 2\n1 1246262440 3\n"
    assert read(text, NUMBERED) == [("1", "1246262420", "2"), ("1", "1246262440", "3")]


def test_a_stated_delimiter_header_and_lines_to_skip_settle_a_layout():
    text = "u,2012-04-03 18:09,title\n1^2^3\na,b^2012-04-03 18:09^c,d\n"
    row = ("a,b", "2012-04-03 18:09", "c,d")
    assert read(text, NUMBERED, delimiter="^", header=True, skip_lines=1) == [row]
    assert read(text, NUMBERED, delimiter="^", header=False, skip_lines=1) == [("1", "2", "3"), row]


@pytest.mark.parametrize("other", ["", 'x,2012-04-03 18:09,12"\n'])
def test_na_is_missing_unless_it_is_in_quotes(other):
    text = (
        f'{HEADER}\nNA,2012-04-03 18:09,a\n"NA",2012-04-03 18:09,a\n{other}NA,2012-04-03 18:09,1"\n'
    )
    users = [row[0] for row in read(text, missing=[])]
    assert [user for user in users if user != "x"] == [None, "NA", None]
