"""However a file is damaged, the printed counts add up to its records, and whole rows survive."""

import json
import re

import numpy as np
import pytest

from habitus.ingest.read.formats import base
from reading import cells_of

FIELDS = "user", "time", "location", "category"


def damaged_file(seed):
    """A text, its number of records, and the users of the rows that were left whole."""
    rng = np.random.default_rng(seed)
    form = rng.choice([",", ";", "\t", "quoted", "JSON"])

    def line(*cells):
        if form == "JSON":
            return json.dumps(dict(zip(FIELDS, cells, strict=True)))
        return ",".join(f'"{cell}"' for cell in cells) if form == "quoted" else form.join(cells)

    lines, whole, count = (
        [] if form == "JSON" else [line(*FIELDS)],
        set(),
        int(rng.integers(40, 300)),
    )
    was_cut = False
    for number in range(count):
        text = line(f"u{number}x", f"2024-03-{number % 28 + 1:02} 08:05", f"p{number % 7}", "Bar")
        damage = rng.choice(["none", "quote", "cut", "blank", "field"], p=[0.8, *[0.05] * 4])
        # A cut row with an open quote, and then a stray one, can be one well-formed row.
        if damage == "quote" and not was_cut:
            at = rng.choice(
                [
                    0,
                    len(text),
                    *(found.end() for found in re.finditer("[,;\t]", text)),
                    rng.integers(len(text)),
                ]
            )
            text = f'{text[:at]}"{text[at:]}'
        elif damage == "cut" and form != "quoted":
            text = text[: rng.integers(4, len(text))]
        elif damage == "cut":
            text = text[: rng.integers(4, len(text) - 6)]
        elif damage == "field":
            text += line("", "", "", "more")
        else:
            lines += [rng.choice(["", "  "])] * (damage == "blank")
            whole.add(f"u{number}x")
        was_cut = damage == "cut"
        lines.append(text)
    return rng.choice(["\n", "\r\n"]).join(lines), count, whole


@pytest.mark.parametrize("seed", range(150))
def test_every_record_is_read_once_and_no_whole_row_suffers(seed):
    text, count, whole = damaged_file(seed)
    rows = cells_of(text.encode(), [1, 300, 10**6][seed % 3])
    assert len(rows) == count
    assert whole <= {row["user"] for row in rows if not row["fault"] and row["category"] == "Bar"}


@pytest.mark.parametrize("seed", range(8))
def test_the_printed_counts_add_up_to_the_records_in_the_file(ingest, lake, monkeypatch, seed):
    text, count, whole = damaged_file(seed)
    monkeypatch.setattr(base, "PART_BYTES", 1000)
    printed = ingest(
        text, "--max-rejected 1 --time-format '%Y-%m-%d %H:%M' --keep 'location=(?!p3$).*'"
    )
    read, *outcomes = map(int, re.findall(r"\d+", re.search(r"Read \d+ rows.*", printed)[0]))
    assert read == sum(outcomes) == count
    kept, _, rejected, _ = outcomes
    assert (len(printed.rows), lake.table("rejects").count()) == (kept, rejected)
    assert {user for user in whole if int(user[1:-1]) % 7 != 3} <= set(printed.rows["user_id"])
