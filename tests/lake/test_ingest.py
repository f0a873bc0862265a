"""The lake's rules for adding rows."""

import deltalake
import pytest

from habitus import HabitusError
from habitus.model.inputs import VISITS
from support import rows

HEADER = "user,time,location,activity\n"


@pytest.fixture
def add(lake, tmp_path):
    def add(*lines, name="latest.csv", kind="visits", header=HEADER, **options):
        (tmp_path / name).write_text(header + "\n".join(lines))
        counts = lake.ingest(kind, tmp_path / name, **options).row_counts
        assert counts["read"] == counts[kind] + counts["duplicates"] + counts["rejects"]
        return counts[kind], counts["duplicates"], counts["rejects"]

    return add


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


def test_the_greater_row_stands_whichever_came_first(lake, add):
    assert add(
        "u,2012-04-01 12:00,a,",
        "u,2012-04-01 12:00,b,Gym",
        "v,2012-04-01 12:00,a,",
        "v,2012-04-09 12:00,a,",
    ) == (4, 0, 0)
    assert add("u,2012-04-01 12:00,a,Bar", "u,2012-04-01 12:00,b,Bar") == (0, 2, 0)
    assert rows(lake.table("visits"), "user_id", "activity") == [
        ("u", "Bar"),
        ("u", "Gym"),
        ("v", None),
        ("v", None),
    ]


def test_visits_with_no_place_are_told_apart_by_their_coordinates(add):
    lines = [f"u,2012-04-01 12:00,{place},{lat},1" for place in ("", "a") for lat in (1, 2, 2)]
    assert add(*lines, header="user,time,location,lat,lon\n", timezone="UTC") == (3, 3, 0)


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


def test_usage_adds_up_within_a_file_but_not_between_files(lake, add, tmp_path):
    lines, header = (
        ["u,2012-04-01 12:00,mail,2", "u,2012-04-01 12:00,mail,3"],
        "user,time,service,count\n",
    )
    assert add(*lines, kind="usage", header=header, name="a.csv") == (2, 0, 0)
    (tmp_path / "b.csv").write_bytes((tmp_path / "a.csv").read_bytes())
    assert lake.ingest("usage", tmp_path / "?.csv").row_counts["duplicates"] == 4
    assert rows(lake.table("usage"), "count", "cohort") == [(5, "all")]


def test_an_encounter_is_the_same_from_either_side(add):
    lines = "a,b,2012-04-01 12:00,60", "b,a,2012-04-01 12:00,60", "b,a,2012-04-01 12:00,61"
    assert add(*lines, kind="encounters", header="user_a,user_b,time,duration\n") == (2, 1, 0)


def test_too_many_rejects_write_nothing_and_name_the_commonest_cause(lake, add):
    with pytest.raises(HabitusError, match=r"3 of 23 rows.*no user.*latest\.csv"):
        add(*visits(1), ",2012-04-01 12:00,a,", ",2012-04-01 13:00,a,", "u,soon,a,")
    assert not lake.root.exists()


def test_the_lake_remembers_what_its_rows_are(lake, add):
    add("u,2012-04-01 12:00,a,", rows="scans")
    add("u,2012-04-01 12:10,a,")
    assert lake.run("trajectories")["trajectories"].summary[0].startswith("1 visit of 1 user,")
    with pytest.raises(HabitusError, match="are scans, not fixes"):
        add("u,2012-04-01 12:20,a,", rows="fixes")


def test_a_folder_that_is_not_a_table_of_the_lake_is_left_alone(lake, add):
    (lake.root / "visits").mkdir(parents=True)
    (lake.root / "visits/thesis.txt").write_text("mine")
    with pytest.raises(HabitusError, match="not a habitus table"):
        add(*visits(1))
    assert [path.name for path in lake.root.rglob("*")] == ["visits", "thesis.txt"]
