"""After `forget`, nothing in the lake's folder tells of that person."""

import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from habitus import HabitusError
from habitus.jobs.registry import JOBS
from mishaps import at, dying
from support import contents, files_that_hold, rows

PERSON = "zz-secret-person"
HOME = 12.3456, 65.4321
SECRETS = {
    "id": PERSON,
    "place": "17 Secret Lane",
    "category": "Secret clinic",
    "activity": "Secret hobby",
    "host": "secret.example",
    "service": "Secret app",
    "cohort": "secret handsets",
    "file": "secret-export",
}


def test_after_forget_the_id_is_in_no_file_and_everyone_else_is_whole(cli, lake, tmp_path):
    good = [
        f"{user},2012-04-{day:02} 12:00,a" for user in (PERSON, "other") for day in range(1, 31)
    ]
    bad = [f"{PERSON},soon,a", f"x,{PERSON},2012-04-01 12:00,a", "other,soon,a"]
    (tmp_path / "visits.csv").write_text("\n".join(["user,time,location", *good, *bad]))
    meetings = [
        f"{a},{b},2012-04-{day:02} 12:00"
        for a, b in ((PERSON, "other"), ("c", "d"))
        for day in range(1, 6)
    ]
    (tmp_path / "contacts.csv").write_text("\n".join(["a,b,time", *meetings]))
    lake.ingest("visits", tmp_path / "visits.csv")
    lake.ingest("encounters", tmp_path / "contacts.csv")
    lake.run("trajectories", "encounters")
    lake.run("trajectories", force=True)
    assert {path.parent.name for path in files_that_hold(lake.root, PERSON)} == {
        "visits",
        "rejects",
        "encounters",
        "trajectories",
        "pecs",
    }

    # As a write that died before its commit leaves, in a table that never named them.
    pq.write_table(pa.table({"members": [[PERSON]]}), lake.root / "recs/part-0.parquet")

    assert "visits (30), encounters (5), rejects (2)" in cli("forget", PERSON, "--lake", lake.root)
    assert files_that_hold(lake.root, PERSON) == []
    assert rows(lake.table("visits"), "user_id") == [("other",)] * 30
    assert rows(lake.table("pecs"), "members") == [(["c", "d"],)]
    assert lake.table("rejects").count() == 1
    assert "Left alone" not in str(lake.vacuum(keep_hours=0))
    assert not lake.run("trajectories")["trajectories"].unchanged


def weeks_of(user, places):
    """Rows for each kind of input. Each place is a name, a category, an activity and a position."""
    rng = np.random.default_rng(list(user.encode()))
    visits = pd.DataFrame(
        [
            (user, day + pd.Timedelta(hours=8 + 2 * step, minutes=rng.integers(30)), *place)
            for day in pd.date_range("2024-01-01", periods=28)
            for step, place in enumerate([*places, places[rng.integers(len(places))], places[0]])
        ],
        columns=["user", "time", "location", "category", "activity", "lat", "lon"],
    )
    usage = visits[["user", "time"]].assign(
        count=50, host="mail.example", cohort="common", service=None
    )
    contacts = visits[["user", "time"]].rename(columns={"user": "user_a"}).assign(user_b="friend")
    return {"visits": visits, "usage": usage, "encounters": contacts}


@pytest.fixture
def secretive(tmp_path):
    """A folder for each kind: others' files, and one of a person with much that is theirs alone."""
    shared = [(f"p{n}", "Office", f"act{n % 3}", 47 + n / 100, 8 + n / 70) for n in range(9)]
    own = SECRETS["place"], SECRETS["category"], SECRETS["activity"], *HOME
    theirs = weeks_of(PERSON, [own, *shared[:3]])
    # Their home is also known by its coordinates alone.
    theirs["visits"].loc[::6, "location"] = None
    theirs["usage"] = theirs["usage"].assign(host=SECRETS["host"], cohort=SECRETS["cohort"])
    theirs["usage"].loc[::2, "service"] = SECRETS["service"]
    others = [weeks_of(f"other{n}", shared[n % 5 :][: 3 + n % 3]) for n in range(12)]
    for kind, table in theirs.items():
        (tmp_path / kind).mkdir()
        pd.concat(each[kind] for each in others).to_csv(tmp_path / kind / "others.csv", index=False)
        lines = table.to_csv(index=False).splitlines()
        # One row of theirs has no readable time, one does not split, and one has lost its user.
        lines += [
            lines[2].replace("2024-", "soon"),
            f"x,y,{lines[2]}",
            lines[2].replace(PERSON, ""),
        ]
        (tmp_path / kind / f"{SECRETS['file']}.csv").write_text("\n".join(lines))
    return tmp_path


def leaks(root):
    """For each of their words, the tables that hold it."""
    files = contents(root)
    return {
        word: {path.parent.name for path, data in files.items() if word.encode() in data}
        for word in [*SECRETS.values(), *map(str, HOME), "12.3455999", "65.4320999"]
    }


def test_nothing_that_was_one_persons_alone_is_left_by_any_job(cli, lake, secretive):
    for kind in "visits", "usage", "encounters":
        lake.ingest(kind, secretive / kind, timezone="UTC")
    lake.ingest("visits", secretive / "visits", timezone="UTC", files=f"{SECRETS['file']}*")
    low = {"profiles.min_users": 5, "usage.min_users": 2, "usage.min_records_per_day": 0}
    low |= {"motifs.min_users": 1}
    lake.run("encounters", settings={"encounters.from_visits": True, "encounters.protocol": True})
    assert set(lake.run(settings=low)) == set(JOBS) - {"compare"}
    lake.compare("weekend", settings=low, as_="slice")
    found = leaks(lake.root)
    assert all(found[word] for name, word in SECRETS.items() if name != "host")
    assert {"regularity_places", "regularity_categories", "motifs", "usage_cells"} <= set().union(
        *found.values()
    )

    lake.forget(PERSON)
    assert {word: tables for word, tables in leaks(lake.root).items() if tables} == {}
    assert "`forget` has emptied it" in cli("show", "motifs", "--lake", lake.root)
    cli("report", "--lake", lake.root, "--out", secretive / "report.html")
    assert "Run it again to renew them" in (secretive / "report.html").read_text()

    # Nor does a backfill of the old files, or another run, bring any of it back.
    for kind in "visits", "usage", "encounters":
        span = {"replace": True, "since": "2024-01-01", "until": "2024-01-31"}
        assert lake.ingest(kind, secretive / kind, timezone="UTC", **span).row_counts["left_out"]
    assert not any(run.unchanged for run in lake.run(settings=low).values())
    assert {word: tables for word, tables in leaks(lake.root).items() if tables} == {}
    assert lake.table("regularity_places").count()


def test_every_column_of_text_in_a_result_is_declared_or_is_one_of_habituss_own_words():
    own_words = {
        *("topology", "name", "group", "node", "segment", "measure", "kind", "view"),
        *("profile", "profile_before", "profile_after", "feature", "signature", "groups"),
        *("input", "flags", "by", "unit", "family", "verdict", "days", "role", "shape"),
        "edges",  # Its ends are among `members`.
    }
    undeclared = [
        (table.name, column.name)
        for job in JOBS.values()
        for table in job.writes
        for column in table.columns
        if "string" in column.type
        and column.name not in {*table.people.named_in, *table.people.labels, *own_words}
    ]
    assert undeclared == []


def test_ids_are_read_as_ingest_reads_them_and_one_that_matches_nothing_is_named(cli, lake, add):
    decomposed = unicodedata.normalize("NFD", "José")
    add(*(f"{user},2012-04-01 12:00,a," for user in ("PAD42 ", decomposed, "stays")))
    printed = cli("forget", "PAD42 ", decomposed, "typo", "--lake", lake.root, code=2)
    assert "Removed their rows from visits (2)." in printed
    assert "Error: The lake has no rows of 'typo'; check the id." in printed
    assert rows(lake.table("visits"), "user_id") == [("stays",)]
    assert "forgotten already" in cli("forget", "José", "--lake", lake.root)


def test_a_forgotten_person_stays_out_of_ingests_until_that_is_lifted(cli, lake, add):
    old = [f"{user},2012-04-01 12:00,a,Bar" for user in (PERSON, "other")]
    add(*old)
    add("other,2012-04-01 12:00,a,Gym")
    lake.forget(PERSON)
    assert add(*old, f"{PERSON},2012-04-02 12:00,a,", "other,2012-04-01 12:00,a,Gym") == (0, 2, 0)
    assert add.run.summary[0].endswith("0 rejected, 2 left out.")
    assert files_that_hold(lake.root, PERSON) == []

    with pytest.raises(HabitusError, match="has not forgotten 'other'"):
        lake.forget("other", lift=True)
    cli("forget", PERSON, "--lift", "--lake", lake.root)
    assert add(*old) == (1, 1, 0)
    assert rows(lake.table("visits"), "user_id", "activity") == [("other", "Gym"), (PERSON, "Bar")]


def test_the_digest_of_a_person_differs_between_lakes(spark, lake, add, tmp_path):
    add(f"{PERSON},2012-04-01 12:00,a,")
    other = type(lake)(tmp_path / "other", spark)
    other.ingest("visits", tmp_path / "latest.csv")
    first, second = (set(each.forget(PERSON).remembered) for each in (lake, other))
    assert first & second == {"salt"}


def test_a_forget_that_dies_after_its_commit_is_finished_by_the_next_reader(lake, add):
    add(f"{PERSON},2012-04-01 12:00,a,", "other,2012-04-01 12:00,a,")
    with dying(at("vacuum", "visits", done=False)) as death:
        lake.forget(PERSON)
    assert death
    assert files_that_hold(lake.root, PERSON)
    assert rows(lake.table("visits"), "user_id") == [("other",)]
    assert files_that_hold(lake.root, PERSON) == []


def test_an_id_that_only_old_versions_and_dead_commands_hold_is_gone_too(lake, add):
    add(f"{PERSON},2012-04-01 12:00,a,")
    add("other,2012-04-01 12:00,a,", replace=True, since="2012-04-01", until="2012-04-01")
    with dying(at("write", "runs", done=False)):
        add(f"{PERSON},2012-04-02 12:00,a,")
    assert len(files_that_hold(lake.root, PERSON)) == 2
    with pytest.raises(HabitusError, match="no rows of"):
        lake.forget(PERSON)
    assert files_that_hold(lake.root, PERSON) == []


def test_an_id_that_a_table_gave_with_a_decomposed_accent_is_found(spark, lake):
    users = [unicodedata.normalize("NFD", "José"), "stays"]
    table = pd.DataFrame({"user": users, "time": "2012-04-01 12:00", "location": "a"})
    lake.ingest("visits", spark.createDataFrame(table))
    lake.forget("José")
    assert lake.ingest("visits", spark.createDataFrame(table[:1])).row_counts["left_out"] == 1
    assert rows(lake.table("visits"), "user_id") == [("stays",)]
