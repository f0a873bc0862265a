"""`--where`, `--days` and `--as`, and `show` and `export` with a predicate."""

from datetime import date
from itertools import count

import pandas as pd
import pytest

import habitus
from benchmarks.calibration import contacts
from habitus import HabitusError
from habitus.pipeline.choosing import chosen_users
from mishaps import at_moment, dying
from support import files_that_hold, rows

ROLES = pd.DataFrame({"user": [f"u{n}" for n in range(20)], "role": ["staff", "student"] * 10})
STAFF = "role = 'staff'"


@pytest.fixture
def filled(lake, frame):
    lake.ingest("visits", frame)
    lake.ingest("users", ROLES)
    return lake


@pytest.mark.spark
@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"where": STAFF}, "user_id in @staff"),
        (
            {"where": "role IS NULL AND rows > 0", "days": "weekdays"},
            "user_id in @rest and weekday < 5",
        ),
        ({"days": "weekends", "since": "2024-01-10"}, "weekday >= 5 and day >= 10"),
    ],
)
def test_a_slice_has_the_trajectories_of_a_lake_of_just_its_rows(filled, tmp_path, options, kept):
    table = filled.table("visits").toArrow().to_pandas()
    clock = table["time"] + pd.to_timedelta(table["utc_offset_s"], "s")
    table = table.assign(
        weekday=clock.dt.day_of_week, day=clock.dt.day_of_year * (clock.dt.year == 2024)
    )
    groups = {"staff": ROLES["user"][::2], "rest": ["u20", "u21", "u22", "u23"]}
    other = habitus.open_lake(tmp_path / "other", filled.spark)
    other.ingest("visits", table.query(kept, local_dict=groups).drop(columns=["weekday", "day"]))
    other.run("trajectories")
    filled.run("trajectories", as_="part", **options)
    # A place keeps the category that all its visits give it.
    same = sorted(set(other.table("trajectories").columns) - {"place_categories"})
    assert rows(filled.table("trajectories", "part"), *same) == rows(
        other.table("trajectories"), *same
    )
    assert rows(filled.table("visit_hours", "part")) == rows(other.table("visit_hours")) != []


def test_slices_stand_side_by_side_reuse_the_packing_and_can_be_dropped(filled, cli, tmp_path):
    at = "--lake", filled.root
    filled.run("predictability", "quality")
    whole, packed = rows(filled.table("predictability")), rows(filled.table("runs"), "job")
    assert "10 of 24 users fit" in cli("predictability", *at, "--where", STAFF, "--as", "Staff")
    cli("regularity", *at, "--as", "staff")
    cli("predictability", *at, "--days", "weekends", "--as", "weekends")
    assert rows(filled.table("runs"), "job").count(("trajectories",)) == packed.count(
        ("trajectories",)
    )
    assert rows(filled.table("predictability")) == whole
    assert set(rows(filled.table("predictability", "staff"))) < set(whole)
    assert {user for (user,) in rows(filled.table("regularity", "staff"), "user_id")} <= {
        *ROLES["user"][::2]
    }
    assert "unchanged" in cli("predictability", *at, "--where", STAFF, "--as", "staff")
    assert filled.slices() == {
        "staff": f"the data where {STAFF}",
        "weekends": "the data on weekends",
    }
    assert "predictability, regularity" in cli("slices", *at)
    assert f"only the data where {STAFF}" in cli("show", "predictability", *at, "--as", "staff")
    cli("export", "predictability", *at, "--as", "staff", "--out", tmp_path / "staff.csv")
    assert len(pd.read_csv(tmp_path / "staff.csv")) == 10
    cli("report", *at, "--as", "weekends", "--out", page := tmp_path / "report.html")
    assert "on weekends" in page.read_text()

    cli("slices", *at, "--drop", "staff")
    assert list(filled.root.glob("staff.*")) == []
    assert "no slice 'staff'" in cli("show", "predictability", *at, "--as", "staff", code=2)
    assert list(filled.slices()) == ["weekends"]
    assert not filled.run("predictability", where=STAFF, as_="staff")["predictability"].unchanged


def test_a_slice_that_is_given_other_data_loses_its_other_results_wholly_or_not_at_all(filled):
    for moment in count(0, 3):
        filled.run("quality", "trajectories", where=STAFF, as_="s")
        with dying(at_moment(moment)) as death:
            filled.run("trajectories", days="weekends", as_="s")
        is_new = "weekends" in filled.slices()["s"]
        assert (filled.root / "s.user_quality").exists() != is_new
        assert (filled.table("trajectories", "s").count() > 10) == is_new
        assert {job for (job,) in rows(filled.table("findings", "s"), "job")} == (
            {"trajectories"} if is_new else {"trajectories", "quality"}
        )
        if not death:
            break
    assert moment > 3


def test_a_slice_runs_again_when_the_attributes_that_it_uses_change_and_only_then(filled):
    wheres = {"staff": STAFF, "busy": "rows > 30"}

    def unchanged():
        runs = (
            filled.run("predictability", where=where, as_=name) for name, where in wheres.items()
        )
        return [run["predictability"].unchanged for run in runs]

    unchanged()
    filled.ingest("users", pd.DataFrame({"user": ["u1"], "role": ["staff"]}))
    assert unchanged() == [False, True]
    assert filled.table("predictability", "staff").count() == 11


def test_a_run_on_some_people_leaves_the_flags_of_all_for_the_next_predicate(filled):
    assert "quality" not in filled.run(where="rows > 30")
    filled.run("quality", where="rows > 30")
    filled.run("predictability", where="rows <= 30")
    assert 0 < filled.table("predictability").count() < filled.table("user_quality").count() == 24


def test_an_encounter_is_kept_if_both_of_its_users_are(lake):
    lake.ingest("encounters", contacts.weekly_meetings(0), timezone="UTC")
    lake.ingest("users", pd.DataFrame({"user": range(150), "number": range(150)}))
    lake.run("encounters", where="number < 100")
    members = lake.table("pecs").toPandas()["members"].explode().astype(int)
    assert 90 < members.max() < 100


def test_forget_reaches_users_and_slices_and_a_predicate_that_names_the_person(filled):
    filled.ingest("users", pd.DataFrame({"user": ["u12"], "note": ["left-handed"]}))
    filled.run("predictability", "trajectories", where=STAFF, as_="staff")
    filled.run("predictability", where="user_id != 'u12'", as_="others")
    assert files_that_hold(filled.root, "u12", "left-handed")
    filled.forget("u12")
    assert files_that_hold(filled.root, "u12", "left-handed") == []
    assert filled.table("predictability", "staff").count() == 9
    with pytest.raises(HabitusError, match="give it again"):
        filled.run("predictability", as_="others")
    assert filled.ingest("users", ROLES.assign(role="x")).row_counts["left_out"] == 1


@pytest.mark.parametrize(
    ("where", "mistake"),
    [
        ("rol = 'staff'", "no column 'rol'"),
        ("\"rol\" = 'staff'", "no column"),
        ("role = staff", "single quotes"),
        ("role = ", "not one condition"),
        ("", "not one condition"),
        ("role", "is text, where true or false is needed"),
        ("role > 3", "cannot be ordered"),
        ("rows = 'many'", "where a number is needed"),
        ("role = NULL", "IS NULL"),
        ("flags = 'bursts'", "array_contains"),
        ("true; DROP TABLE visits", "not one condition"),
        ("user_id IN (SELECT user_id FROM visits)", "not a comparison"),
        ("reflect('java.lang.System', 'getenv') = ''", "not a comparison"),
        ("rand() < 0.5", "not a comparison"),
        ("visits.user_id = 'u1'", "not a comparison"),
        ("(" * 5000 + "bursts" + ")" * 5000, "not one condition"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_in_a_predicate_gets_one_sentence_and_the_columns(lake, add, cli, where, mistake):
    add("u1,2024-01-02 12:00,a,")
    lake.ingest("users", ROLES)
    [line] = cli("run", "--lake", lake.root, "--where", where, code=2).strip().splitlines()
    assert mistake in line
    assert "the columns are user_id, role, input, rows" in line


def test_a_predicate_that_fits_nobody_is_said_once_and_changes_no_result(filled, cli):
    printed = cli("run", "--lake", filled.root, "--where", "role = 'Staff'", "--as", "s", code=2)
    assert printed.count("None of the 24 users fits") == 1
    assert filled.slices() == {}


ODD_TEXT = "O'Neil \\ ${env:HOME} {table} é"
PEOPLE = pd.DataFrame(
    {
        "user": ["1", "2", "3", "4"],
        "group": ["a", "b", None, ODD_TEXT],
        "age": [20, 35, 50, None],
        "joined": [date(2020, 1, day) for day in (1, 2, 3, 4)],
        "paid": [True, False, True, None],
    }
)
FITTING = {
    "age >= 35": "23",
    "age / 8 > 2.4 AND NOT paid": "2",
    "age % 0 IS NULL AND -age < -20": "23",
    'GROUP == "a" or `group` is null': "13",
    "group NOT IN ('a', 'b')": "4",
    "group = 'O''Neil \\ ${env:HOME} {table} é'": "4",
    "group LIKE '%\\ $%' OR upper(group) ILIKE 'b'": "24",
    "group NOT LIKE 'a%'": "24",
    "user_id IN (1, 4)": "14",
    "joined BETWEEN '2020-01-02' AND DATE '2020-01-03'": "23",
    "paid IS NOT TRUE": "24",
    "paid = 1 AND group = \u2018a\u2019": "1",
}


@pytest.mark.spark
def test_a_predicate_means_the_same_to_a_job_and_to_a_table(lake_by_uri, cli, tmp_path):
    lake, seen = lake_by_uri, PEOPLE[["user"]].assign(time="2024-01-01 12:00", location="a")
    lake.ingest("users", PEOPLE)
    for where, users in FITTING.items():
        at = "--lake", lake.root, "--out", tmp_path / "out.csv"
        cli("export", "users", *at, "--where", where)
        assert "".join(pd.read_csv(tmp_path / "out.csv", dtype=str)["user_id"]) == users, where
    lake.ingest("visits", seen, timezone="UTC")
    lake.run("quality")
    for where, users in FITTING.items():
        chosen = chosen_users(lake.table("user_quality"), lake.table("users"), where)
        assert "".join(user for (user,) in rows(chosen)) == users, where


def test_show_and_export_sort_and_count_what_fits(lake, cli, tmp_path):
    lake.ingest("users", PEOPLE)
    at = "--lake", lake.root
    for keys, order in (["age"], "1234"), (["-age"], "3214"), (["paid desc", "-joined"], "3124"):
        sort = [part for key in keys for part in ("--sort", key)]
        cli("export", "users", *at, *sort, "--out", tmp_path / "out.parquet")
        assert "".join(pd.read_parquet(tmp_path / "out.parquet")["user_id"]) == order
    assert "1 of the 2 that fit, among 4 rows" in cli(
        "show", "users", *at, "--where", "paid", "--rows", 1
    )
    assert "did you mean 'age'" in cli("show", "users", *at, "--sort", "agee", code=2)
    assert "a number is needed" in cli("show", "users", *at, "--where", "age = 'old'", code=2)


def test_a_notebook_shows_runs_lakes_and_results_as_tables_of_plain_text(filled, frame):
    runs = filled.run("predictability", where="role != '<script>'", as_="s")
    for shown in runs, runs["predictability"], filled, habitus.regularity(frame):
        assert "<table" in shown._repr_html_()
        assert "<script>" not in shown._repr_html_()
    assert "predictability.order" in runs._repr_html_()
    assert "&lt;script&gt;" in filled._repr_html_()
