"""Inputs and lakes on S3, from the embedded engine."""

import gzip
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, count
from types import SimpleNamespace

import pyarrow.parquet as pq
import pytest
from filelock import Timeout

import habitus
from habitus.engine.bucket_files import BucketFiles
from habitus.engine.delta import lease
from habitus.engine.delta.bucket import BucketStore
from habitus.engine.files import Files
from habitus.model.errors import BusyLakeError
from mishaps import at_moment, dying
from servers import BUCKET, wait_for
from support import as_table, random_visits, stored_tables

pytestmark = pytest.mark.only("embedded")


@pytest.fixture
def key(s3):
    return f"{BUCKET}/{uuid.uuid4().hex}"


@pytest.fixture
def leases_expire_at_once(monkeypatch):
    monkeypatch.setattr(lease, "_EXPIRES_AFTER_S", -1)


def visits_of(*users):
    return as_table([visit for visit in random_visits(1, users=4) if visit.user[-1] in users])


def users_in(root):
    return {row["user_id"][-1] for row in stored_tables(root)["visits"]}


def test_inputs_and_a_lake_in_a_bucket_give_the_tables_of_local_ones(cli, s3, key, tmp_path):
    (tmp_path / "in").mkdir()
    pq.write_table(visits_of("0", "1"), tmp_path / "in/a [1].parquet")
    text = visits_of("2", "3").to_pandas().to_csv(index=False)
    (tmp_path / "in/dé jà.csv.gz").write_bytes(gzip.compress(text.encode()))
    for file in (tmp_path / "in").iterdir():
        with s3.open_output_stream(f"{key}/in/{file.name}", compression=None) as stream:
            stream.write(file.read_bytes())
    gone = visits_of("0")["user_id"][0].as_py()
    for root in tmp_path, f"s3://{key}":
        for command in (
            ["ingest", "visits", f"{root}/in/*.parquet"],
            ["ingest", "visits", f"{root}/in"],
            ["regularity"],
            ["forget", gone],
            ["regularity"],
            ["vacuum"],
        ):
            cli(*command, "--lake", f"{root}/lake")
    assert stored_tables(f"s3://{key}/lake") == stored_tables(tmp_path / "lake")
    for path in BucketFiles().list_files(f"s3://{key}/lake"):
        assert gone not in str(pq.read_table(path.removeprefix("s3://"), filesystem=s3).to_pylist())


def test_a_lake_whose_name_the_engine_cannot_read_is_refused_before_it_is_made(cli, key):
    assert "a name with ' '" in cli("run", "--lake", f"s3://{key}/my lake", code=2)


@pytest.mark.parametrize(
    "pattern", ["", "/a.csv", "/*.csv", "/day?", "/day[12]/*", "/{a,c}.csv", "/day", "/_b.csv"]
)
def test_a_glob_finds_in_a_bucket_what_it_finds_on_a_disk(s3, key, tmp_path, pattern):
    for name in "a.csv", "_b.csv", "day1/c.csv", "day1/deep/d.csv", "day3/e.csv", "day3/.f":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
        s3.open_output_stream(f"{key}/{name}").close()

    def found(files, root):
        paths = files.list_files(root + pattern)
        return paths and [path.removeprefix(root) for path in paths]

    assert found(BucketFiles(), f"s3://{key}") == found(Files(), str(tmp_path))


@pytest.mark.parametrize("is_new", [True, False])
@pytest.mark.parametrize("step", ["write", "publish", "_commit"])
def test_a_writer_that_takes_over_an_expired_lease_at_any_step_loses_no_row(
    spark, key, monkeypatch, leases_expire_at_once, step, is_new
):
    root, original = f"s3://{key}", getattr(BucketStore, step)
    if not is_new:
        habitus.open_lake(root).ingest("visits", visits_of("0"))

    def overtaken(*arguments):
        monkeypatch.setattr(BucketStore, step, original)
        habitus.open_lake(root).ingest("visits", visits_of("2"))
        return original(*arguments)

    monkeypatch.setattr("habitus.lake.lake._AT_ONCE", 1)
    monkeypatch.setattr(BucketStore, step, overtaken)
    habitus.open_lake(root).ingest("visits", visits_of("1"))
    tables, expected = stored_tables(root, with_runs=True), ["0", "1", "2"][is_new:]
    assert len(tables["visits"]) == len(visits_of(*expected))
    assert users_in(root) == set(expected)
    assert sorted(run["number"] for run in tables["runs"]) == [*range(1, len(expected) + 1)]


def test_an_ingest_that_dies_at_any_step_has_happened_wholly_or_not_at_all(
    spark, key, leases_expire_at_once
):
    outcomes = []
    for moment in count(0, 3):
        lake = habitus.open_lake(root := f"s3://{key}/{moment}")
        lake.ingest("visits", visits_of("0"))
        with dying(at_moment(moment)) as death:
            lake.ingest("visits", visits_of("1"))
        if not death:
            break
        sizes = [len(visits_of("0")), len(visits_of("0", "1"))]
        outcomes.append(sizes.index(habitus.open_lake(root).table("visits").count()))
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 1}


def test_a_lease_has_one_holder_at_a_time(key, monkeypatch):
    monkeypatch.setattr(lease, "_LONGEST_PAUSE_S", 0.3)
    store, steps = BucketStore(f"s3://{key}"), []

    def hold(writer):
        (lock := store.new_lock()).acquire()
        steps.append(writer)
        time.sleep(0.05)
        steps.append(writer)
        lock.release()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(hold, range(4)))
    assert steps[::2] == steps[1::2]
    assert sorted(steps[::2]) == [0, 1, 2, 3]
    assert store.subfolders("_lease") == []


def test_a_writer_that_found_the_lease_free_just_before_another_took_it_steps_back(key):
    first, second = (BucketStore(f"s3://{key}") for _ in range(2))
    (held := first.new_lock()).acquire()
    listings = [[]]
    second.subfolders = lambda folder: listings.pop() if listings else first.subfolders(folder)
    with pytest.raises(Timeout):
        second.new_lock().acquire(timeout=0)
    assert not held.is_lost
    held.release()
    assert first.subfolders("_lease") == []


def test_a_lease_that_is_renewed_outlasts_its_expiry(key, monkeypatch):
    store = BucketStore(f"s3://{key}")
    monkeypatch.setattr(lease, "_RENEWED_EVERY_S", 0.01)
    start, later = 1000, 2000
    clock = chain([start] * 5, count(later))  # It stands still at first, as one set back does.
    monkeypatch.setattr(lease, "time", SimpleNamespace(time=clock.__next__))
    (held := store.new_lock()).acquire()
    [holder] = store.subfolders("_lease")
    wait_for(lambda: max(map(int, store.subfolders(f"_lease/{holder}"))) > later + 5)
    with pytest.raises(Timeout):
        store.new_lock().acquire(timeout=0)
    assert not held.is_lost
    held.release()


def test_a_writer_whose_lease_was_taken_over_commits_nothing(
    spark, key, monkeypatch, leases_expire_at_once
):
    lake = habitus.open_lake(root := f"s3://{key}")
    lake.ingest("visits", visits_of("0"))
    rival, stage = BucketStore(root).new_lock(), BucketStore.stage

    def overtaken(*arguments):
        if not rival.is_locked:
            rival.acquire()
        return stage(*arguments)

    monkeypatch.setattr("habitus.lake.lake._AT_ONCE", 1)
    monkeypatch.setattr(BucketStore, "stage", overtaken)
    with pytest.raises(BusyLakeError):
        lake.run("trajectories")
    rival.release()
    assert [run["job"] for run in stored_tables(root, with_runs=True)["runs"]] == ["ingest"]
