"""No original id enters a lake with pseudonyms, its scratch files or the output."""

import hmac
import re
import stat

import pandas as pd
import pyarrow as pa
import pytest

import habitus
from benchmarks.calibration import visits as worlds
from habitus import HabitusError
from habitus.engine.scratch import scratch_folder
from habitus.lake.lake import Lake
from habitus.udfs.ingest.pseudonyms import Key, Pseudonyms
from support import files_that_hold, rows

KEY = "correct horse battery staple"


@pytest.fixture(autouse=True)
def key(monkeypatch):
    monkeypatch.setenv("HABITUS_KEY", f"{KEY}\n")


def pseudonym(user):
    return "p" + hmac.digest(KEY.encode(), user.encode(), "sha256").hex()[:20]


def test_each_id_gets_its_hmac_however_the_table_of_known_ids_grows(monkeypatch):
    monkeypatch.setattr("habitus.udfs.ingest.pseudonyms._MOST_SLOTS", 2**14)
    pseudonyms = Pseudonyms(Key(KEY.encode()))
    for start, count in (0, 10), (5, 3000), (0, 0), (2000, 9000), (0, 12_000):
        ids = [f"é{number}" for number in range(start, start + count)] * 2
        found = pseudonyms.of(pa.array([*ids, None], pa.string())).to_pylist()
        assert found == [*map(pseudonym, ids), None]


@pytest.mark.spark
def test_no_id_and_no_key_is_anywhere_whatever_the_input(lake, cli, tmp_path, monkeypatch):
    good = [f"SECRET{n % 3},2024-01-02 12:{n:02},a" for n in range(40)]
    bad = ["SECRET7,soon,a", "x,SECRET8,2024-01-02 12:00,a", ",SECRET9,a", "2024-01-02,SECRET6,a"]
    files = {
        "SECRET0.csv": "\n".join(["user,time,location", *good, *bad]),
        "own/SECRET4.csv": "time,location\n2024-01-03 12:00,b\nlater,b",
        "own/SECRET5.csv": "time,location\n",
        "met.csv": "user_a,user_b,time\nSECRET0,SECRET1,2024-01-02 12:00",
        "used.csv": "user,time,service\nSECRET1,2024-01-02 12:00,maps",
        "people.csv": "user,age\nSECRET2,30",
    }
    (tmp_path / "own").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    # Scratch files are searched while each command still holds them.
    in_scratch, commit, older = [], Lake.commit, set(scratch_folder().iterdir())

    def searching(self, *arguments):
        for folder in set(scratch_folder().iterdir()) - older:
            in_scratch.extend(files_that_hold(folder, "SECRET", KEY))
        commit(self, *arguments)

    monkeypatch.setattr(Lake, "commit", searching)

    def ingest(kind, name, *options, code=0):
        return cli("ingest", kind, tmp_path / name, "--lake", lake.root, *options, code=code)

    by_name = "--user-from-filename", r"(SECRET\d)", "--max-rejected", "1"
    printed = [
        ingest("visits", "SECRET0.csv", "--pseudonyms", code=2),
        ingest("visits", "SECRET0.csv", "--pseudonyms", "--max-rejected", "1", "--dry-run"),
        ingest("visits", "SECRET0.csv", "--pseudonyms", "--max-rejected", "1", "--json"),
        ingest("visits", "own", *by_name),
        ingest("visits", "own", *by_name[:2], "--map", "location=nowhere", code=2),
        ingest("encounters", "met.csv"),
        ingest("usage", "used.csv"),
        ingest("users", "people.csv"),
        cli("trajectories", "--lake", lake.root),
        cli("show", "rejects", "--lake", lake.root),
    ]
    lake.ingest(
        "visits", pd.DataFrame({"user": ["SECRET3"], "time": "2024-01-02 09:00", "location": "c"})
    )
    assert [text for text in printed if re.search(rf"SECRET\d|{KEY}", text)] == []
    assert in_scratch + files_that_hold(lake.root, *(f"SECRET{n}" for n in range(10)), KEY) == []
    expected = sorted((pseudonym(f"SECRET{n}"),) for n in range(5))
    assert rows(lake.table("visits").select("user_id").distinct()) == expected
    assert rows(lake.table("users")) == [(pseudonym("SECRET2"), 30)]
    assert lake.table("rejects").count() == 5


def test_a_later_ingest_needs_the_same_key_and_clear_ids_are_never_mixed_in(add, lake, monkeypatch):
    add("7,2024-01-02 12:00,a,", pseudonyms=True)
    assert add(" 7.0 ,2024-01-02 12:00,a,") == (0, 1, 0)
    for other, cause in ("", "holds pseudonyms"), ("another", "not the key"):
        monkeypatch.setenv("HABITUS_KEY", other)
        for flag in True, False:
            with pytest.raises(HabitusError, match=cause):
                add("7,2024-01-03 12:00,a,", pseudonyms=flag)
    assert lake.table("visits").count() == 1


def test_a_lake_of_clear_ids_takes_no_pseudonyms(add):
    add("7,2024-01-02 12:00,a,")
    with pytest.raises(HabitusError, match="ids in clear"):
        add("7,2024-01-03 12:00,a,", pseudonyms=True)


def test_forget_takes_the_original_id_or_the_pseudonym(add, lake, monkeypatch):
    add(*(f"{user},2024-01-02 12:00,a," for user in ("ann", "bob", "cy")), pseudonyms=True)
    lake.forget("ann")
    assert add("ann,2024-01-05 12:00,a,") == (0, 0, 0)
    assert files_that_hold(lake.root, pseudonym("ann")) == []
    lake.forget("ann", lift=True)
    monkeypatch.delenv("HABITUS_KEY")
    with pytest.raises(HabitusError, match="HABITUS_KEY"):
        lake.forget("bob")
    lake.forget(pseudonym("bob"))
    assert rows(lake.table("visits"), "user_id") == [(pseudonym("cy"),)]


def test_the_findings_are_those_of_the_clear_data(lake, tmp_path):
    clear, found = habitus.open_lake(tmp_path / "clear", lake.spark), []
    for each, hidden in (clear, False), (lake, True):
        each.ingest("visits", worlds.rounds(0), timezone="UTC", pseudonyms=hidden)
        each.run("quality", "movement", "forecast")
        found.append(rows(each.table("findings")))
    assert found[0] == found[1] != []


@pytest.mark.parametrize("before", [None, [], ["notes.txt"]])
def test_only_its_owner_can_read_a_new_lake(add, lake, before):
    if before is not None:
        lake.root.mkdir(0o755)
        for name in before:
            (lake.root / name).touch()
    add("u,2024-01-02 12:00,a,")
    lake.run("trajectories")
    gates = [path for path in lake.root.iterdir() if path.is_dir()] if before else [lake.root]
    assert {stat.S_IMODE(path.stat().st_mode) for path in gates} == {0o700}
