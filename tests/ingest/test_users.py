"""A table of people's attributes."""

from datetime import date

import pandas as pd
import pytest

from habitus import HabitusError
from support import rows


@pytest.fixture
def ingest(lake, tmp_path):
    def ingest(text, name="users.csv", **options):
        (tmp_path / name).write_text(text, "utf-8")
        return lake.ingest("users", tmp_path / name, **options)

    return ingest


def stored(lake):
    return {row["user_id"]: row for row in lake.table("users").toArrow().to_pylist()}


def test_each_attribute_gets_a_plain_name_and_the_type_of_all_its_values(lake, ingest):
    ingest(
        ";ID;Year of study;Höhe (m);zip;paid;born;rows;1st;price;Zip\n"
        "0;7.0;2.0;1,5;01234;TRUE;1990-02-03;a;x;1,200;y\n"
        "1;8;NA;2;99999;false;1991-02-03;b;;950;z\n"
    )
    assert stored(lake)["7"] == {
        "user_id": "7",
        "year_of_study": 2,
        "höhe_m": 1.5,
        "zip": "01234",
        "paid": True,
        "born": date(1990, 2, 3),
        "rows_2": "a",
        "column_1st": "x",
        "price": "1,200",
        "zip_2": "y",
    }
    assert stored(lake)["8"]["year_of_study"] is None


@pytest.mark.spark
def test_a_later_file_corrects_adds_and_keeps_what_it_lacks(lake_by_uri, tmp_path):
    lake = lake_by_uri
    first = pd.DataFrame({"user": ["a", "b", "b", "c"], "age": [20, 30, None, 40], "time": "x"})
    assert lake.ingest("users", first).summary[0] == "Read 4 rows: 3 kept, 1 duplicate, 0 rejected."
    later = pd.DataFrame(
        {"user": ["a", "c", "d"], "age": ["old", None, "9"], "fare": [1.5, None, 2]}
    )
    assert "1 kept, 1 corrected, 1 duplicate" in lake.ingest("users", later).summary[0]
    expected = [
        ("a", "old", "x", 1.5),
        ("b", "30", "x", None),
        ("c", "40", "x", None),
        ("d", "9", None, 2.0),
    ]
    assert rows(lake.table("users")) == expected
    assert "ingested before" in lake.ingest("users", first).summary[1]
    assert rows(lake.table("users")) == expected
    assert lake.ingest("users", later[["user"]][:1], replace=True).row_counts["removed"] == 4
    assert rows(lake.table("users")) == [("a",)]


def test_columns_can_be_named_and_left_out_and_a_first_person_is_not_taken_for_a_header(
    lake, ingest
):
    text, names = "ann,staff,secret\nbob,student,hidden\n", {"user": "1", "role": "2", "3": ""}
    with pytest.raises(HabitusError, match="--no-header"):
        ingest(text, map=names)
    ingest(text, map=names, header=False)
    assert list(stored(lake).values()) == [
        {"user_id": "ann", "role": "staff"},
        {"user_id": "bob", "role": "student"},
    ]


def test_a_key_that_only_a_late_record_has_is_an_attribute_too(lake, ingest):
    lines = [f'{{"user": "u{n}", "home": {{"zone": 1}}}}' for n in range(20_000)]
    ingest("\n".join([*lines, '{"user": "last", "rare": "yes"}']), "users.jsonl")
    assert stored(lake)["last"] == {"user_id": "last", "home_zone": None, "rare": "yes"}


def test_rows_that_disagree_are_refused_and_one_with_no_user_is_rejected(lake, ingest):
    with pytest.raises(HabitusError, match="The user a has several rows, which differ in role"):
        ingest("user,role\na,staff\na,student\n")
    assert ingest("user,role\na,staff\n,student\n", max_rejected=0.5).row_counts["rejects"] == 1
    assert list(stored(lake)) == ["a"]


def test_a_dry_run_shows_the_attributes_and_writes_nothing(cli, lake, tmp_path):
    (tmp_path / "users.csv").write_text("card,Fare Type\n1,adult\n")
    printed = cli("ingest", "users", tmp_path / "users.csv", "--lake", lake.root, "--dry-run")
    assert "fare_type ← Fare Type" in printed
    assert "adult" in printed
    assert not lake.root.exists()


@pytest.mark.spark
def test_numbers_and_dates_are_read_as_people_write_them_unless_that_has_two_readings(lake, ingest):
    numbers = [("5E-01", "1.2005E+03"), ("0.5", "1,200.5"), ("0,5", "1.200,5"), ("0,5", "1 200,5")]
    dates = [
        *(("03/11/2023", "25/04/2023"), ("11/3/2023", "4/25/2023"), ("3.11.2023", "25.4.2023")),
        *(("2023/11/03", "2023/4/25"), ("3 Nov 2023", "25-APR-2023")),
        ("November 3, 2023", "Apr 25 2023"),
    ]
    texts = [
        ("03/11/2023", "04/05/2023"),
        ("03/11/2023 00:00:00.000", "04/05/2023 00:00:00.000"),
        ("1,200", "3"),
        ("5E12", "7E3"),
        ("31.2.2023", "1.2.2023"),
    ]
    first, second = zip(*numbers, *dates, *texts, strict=True)
    header = "\t".join(["user", *(f"c{at}" for at in range(len(first)))])
    ingest("\n".join([header, "\t".join(["a", *first]), "\t".join(["b", *second])]))
    expected = [(0.5, 1200.5)] * 4 + [(date(2023, 11, 3), date(2023, 4, 25))] * 6 + texts
    assert [*zip(*(stored(lake)[user].values() for user in "ab"), strict=True)][1:] == expected

    ingest("user;c0;c4\nc;2,5;30.06.2021\n", "later.csv")
    assert [stored(lake)["c"][name] for name in ("c0", "c4")] == [2.5, date(2021, 6, 30)]
