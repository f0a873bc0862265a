"""The lake's rules for adding rows."""

import shutil
from datetime import UTC, datetime

import deltalake
import numpy as np
import pandas as pd
import pytest

import habitus
from habitus import HabitusError
from habitus.model.inputs import VISITS
from support import rows


def visits(day, count=20):
    return [f"u{user},2012-04-{day:02} 12:00,a," for user in range(count)]


def test_counts_add_up_and_a_retry_or_an_overlap_adds_nothing_twice(lake, add):
    first = [*visits(1), *visits(1), ",,x,", ",,x,"]
    assert add(*first) == (20, 20, 2)
    assert add(*first) == (0, 40, 2)
    assert add(*visits(2), *visits(1, 5)) == (20, 5, 0)
    assert (lake.table("visits").count(), lake.table("rejects").count()) == (40, 2)

    stored = deltalake.DeltaTable(lake.root / "visits")
    assert (stored.version(), stored.to_pyarrow_table(engine="datafusion").num_rows) == (1, 40)
    assert [field.metadata["comment"] for field in stored.schema().fields] == [
        c.comment for c in VISITS.columns
    ]


def test_rows_in_any_order_and_over_any_files_give_the_same_table(spark, lake, add, tmp_path):
    lines = [line for day in range(1, 5) for line in visits(day)]
    for part in np.array_split(np.random.default_rng(0).permutation(lines), 3):
        add(*part)
    (tmp_path / "whole.csv").write_text("\n".join(["user,time,location,activity", *lines[::-1]]))
    whole = habitus.open_lake(tmp_path / "whole", spark)
    whole.ingest("visits", tmp_path / "whole.csv")
    assert rows(lake.table("visits")) == rows(whole.table("visits"))


def test_of_two_rows_in_one_ingest_the_greater_stands_whichever_came_first(lake, add):
    lines = [f"u,2012-04-01 12:00,{rest}" for rest in ("a,", "a,Bar", "b,Gym", "b,Bar")]
    assert add(*lines) == (2, 2, 0)
    assert rows(lake.table("visits"), "location_id", "activity") == [("a", "Bar"), ("b", "Gym")]


@pytest.mark.spark
def test_a_corrected_row_stands_is_counted_and_keeps_the_fields_that_it_lacks(lake, add):
    header = "user,time,location,end,activity"
    wrong = ["u,2012-04-01 09:00,a,23:00,Work", "v,2012-04-01 09:00,a,,", "v,2012-04-09 12:00,a,,"]
    add(*wrong, header=header, name="first.csv")
    assert add("u,2012-04-01 09:00,a,10:00,", wrong[1], header=header) == (0, 1, 0)
    assert add.run.summary[0] == "Read 2 rows: 0 kept, 1 corrected, 1 duplicate, 0 rejected."
    right = rows(lake.table("visits"), "user_id", "end_time", "activity")
    assert right == [("u", datetime(2012, 4, 1, 10, tzinfo=UTC), "Work"), *[("v", None, None)] * 2]

    # A backfill that brings the old file again, under any name, undoes nothing.
    assert add(*wrong, header=header, name="again.csv") == (0, 3, 0)
    assert "ingested before" in add.run.summary[-1]
    assert rows(lake.table("visits"), "user_id", "end_time", "activity") == right


def test_the_same_file_under_another_zone_is_refused_until_it_replaces(lake, add):
    add(*visits(2), timezone="Europe/London")
    with pytest.raises(HabitusError, match=r"latest\.csv was ingested before.*--replace"):
        add(*visits(2), timezone="Europe/Paris")
    add(*visits(2), timezone="Europe/Paris", replace=True, since="2012-04-02", until="2012-04-02")
    assert rows(lake.table("visits"), "utc_offset_s") == [(7200,)] * 20
    assert add(*visits(2), timezone="Europe/London") == (0, 20, 0)


def test_the_same_file_with_another_column_as_its_time_is_refused(lake, add):
    line, header = "u,2012-04-01 12:00,2012-04-01 13:00,a", "user,sent,got,location"
    add(line, header=header, map={"time": "sent"})
    with pytest.raises(HabitusError, match="--replace"):
        add(line, header=header, map={"time": "got"})


def test_two_peoples_files_with_the_same_lines_are_two_inputs(lake, add):
    for name in "u1.csv", "u2.csv":
        add("2012-04-01 12:00,a", header="time,location", name=name, user_from_filename=r"u(\d)")
    assert rows(lake.table("visits"), "user_id") == [("1",), ("2",)]


def test_a_replace_with_no_row_in_its_span_is_refused_and_its_dry_run_counts(
    cli, lake, add, tmp_path
):
    add(*visits(1), *visits(2))
    (tmp_path / "other.csv").write_text("user,time,location\nu,2012-05-01 12:00,a\n")
    command = "ingest", "visits", tmp_path / "other.csv", "--lake", lake.root, "--replace"
    span = "--since", "2012-04-02", "--until", "2012-04-03"
    printed = cli(*command, *span, "--dry-run", code=2)
    assert "It would remove 20 stored rows of 2012-04-02 to 2012-04-03." in printed
    assert "has no row from 2012-04-02 to 2012-04-03" in cli(*command, *span, code=2)
    assert lake.table("visits").count() == 40


def test_visits_with_no_place_are_told_apart_by_their_coordinates(add):
    lines = [f"u,2012-04-01 12:00,{place},{lat},1" for place in ("", "a") for lat in (1, 2, 2)]
    assert add(*lines, header="user,time,location,lat,lon", timezone="UTC") == (3, 3, 0)


def test_replace_swaps_the_named_local_dates_in_one_commit(lake, add):
    times = "04-01 23:59", "04-02 00:00", "04-02 23:59", "04-03 00:00"
    add(*(f"old,2012-{time},a," for time in times), timezone="Asia/Tokyo")
    add(
        "new,2012-04-02 12:00,a,",
        timezone="Asia/Tokyo",
        replace=True,
        since="2012-04-02",
        until="2012-04-02",
    )
    assert rows(lake.table("visits"), "user_id") == [("new",), ("old",), ("old",)]
    assert deltalake.DeltaTable(lake.root / "visits").version() == 1


def test_usage_adds_up_within_a_file_and_a_copy_of_the_file_counts_once(lake, add, tmp_path):
    lines, header = (
        ["u,2012-04-01 12:00,mail,2", "u,2012-04-01 12:00,mail,3"],
        "user,time,service,count",
    )
    assert add(*lines, kind="usage", header=header, name="a.csv") == (2, 0, 0)
    (tmp_path / "b.csv").write_bytes((tmp_path / "a.csv").read_bytes())
    assert lake.ingest("usage", tmp_path / "?.csv").row_counts["duplicates"] == 4
    assert rows(lake.table("usage"), "count", "cohort") == [(5, "all")]


@pytest.fixture
def usage():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "user": rng.integers(10, size=5000),
            "time": pd.to_datetime(rng.integers(48, size=5000), unit="h", origin="2024-01-01"),
            "service": rng.choice(["mail", "maps"], 5000),
            "count": rng.integers(1, 9, 5000),
        }
    )


@pytest.mark.spark
def test_usage_in_eight_parts_equals_usage_in_one_file(spark, lake, usage, tmp_path):
    usage.to_parquet(tmp_path / "whole.parquet")
    for part in range(8):
        usage[part::8].to_parquet(tmp_path / f"part-{part}.parquet")
    whole = habitus.open_lake(tmp_path / "whole", spark)
    whole.ingest("usage", tmp_path / "whole.parquet")
    assert lake.ingest("usage", tmp_path / "part-*").row_counts["usage"] == 5000
    assert rows(lake.table("usage")) == rows(whole.table("usage"))
    assert sum(count for (count,) in rows(lake.table("usage"), "count")) == usage["count"].sum()


def test_overlapping_exports_count_once_and_a_late_part_adds_to_its_folder(lake, usage, tmp_path):
    early, late = usage[:4000], usage[4000:]
    early[early["time"] < "2024-01-02 06:00"].to_csv(tmp_path / "1.csv", index=False)
    early[early["time"] >= "2024-01-01 18:00"].to_csv(tmp_path / "2.csv", index=False)
    run = lake.ingest("usage", tmp_path / "?.csv")
    assert sum(count for (count,) in rows(lake.table("usage"), "count")) == early["count"].sum()
    assert "1 file agrees with another on every record that they share" in run.summary[-1]
    late.to_csv(tmp_path / "3.csv", index=False)
    lake.ingest("usage", tmp_path / "?.csv")
    assert sum(count for (count,) in rows(lake.table("usage"), "count")) == usage["count"].sum()


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("intranet/hr?q=hush", "intranet"),
        ("me:hush@clinic.example", "clinic.example"),
        ("clinic.example/?next=https://hush.example", "clinic.example"),
    ],
)
def test_a_host_stands_alone_and_is_printed_but_not_stored(lake, add, url, host):
    lines = [f"u{user},2012-04-01 12:00,{url}" for user in range(20)]
    add(*lines, f",2012-04-01 12:00,{url}", kind="usage", header="user,time,url")
    assert f"with no service: {host} (21)." in add.run.private_notes[-1]
    assert host not in str(rows(lake.table("runs")))
    assert "hush" not in str(rows(lake.table("rejects")))


def test_a_file_that_an_underscore_hides_is_named(lake, tmp_path):
    for name in "a.csv", "_b.csv", "_old/c.csv", "_SUCCESS", ".a.csv.crc":
        (tmp_path / "in" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "in" / name).write_text("user,time,location\nu,2012-04-01 12:00,a\n")
    run = lake.ingest("visits", tmp_path / "in")
    assert run.private_notes == [f"Not read: {tmp_path}/in/_b.csv, {tmp_path}/in/_old/c.csv."]


def test_an_encounter_is_the_same_from_either_side(add):
    lines = "a,b,2012-04-01 12:00,60", "b,a,2012-04-01 12:00,60", "b,a,2012-04-01 12:00,61"
    assert add(*lines, kind="encounters", header="user_a,user_b,time,duration") == (2, 1, 0)


def test_too_many_rejects_write_nothing_and_name_the_commonest_cause(lake, add):
    with pytest.raises(HabitusError, match=r"3 of 23 rows.*no user.*latest\.csv"):
        add(*visits(1), ",2012-04-01 12:00,a,", ",2012-04-01 13:00,a,", "u,soon,a,")
    assert not lake.root.exists()


def test_the_lake_remembers_what_its_rows_are(lake, add):
    add("u,2012-04-01 12:00,a,", rows="scans")
    add("u,2012-04-01 12:10,a,")
    assert " 1 visit of 1 user." in lake.run("trajectories")["trajectories"].summary[0]
    with pytest.raises(HabitusError, match="are scans, not fixes"):
        add("u,2012-04-01 12:20,a,", rows="fixes")


def test_a_folder_that_is_not_a_table_of_the_lake_is_left_alone(lake, add):
    (lake.root / "visits").mkdir(parents=True)
    (lake.root / "visits/thesis.txt").write_text("mine")
    with pytest.raises(HabitusError, match="not a habitus table"):
        add(*visits(1))
    assert [path.name for path in lake.root.rglob("*")] == ["visits", "thesis.txt"]


def test_rows_are_not_written_over_when_the_runs_are_gone(lake, add):
    add(*visits(1))
    shutil.rmtree(lake.root / "runs")
    with pytest.raises(HabitusError, match=r"runs do not know of .*visits"):
        add(*visits(2))
    assert deltalake.DeltaTable(lake.root / "visits").count() == 20
