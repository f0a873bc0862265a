"""The embedded engine: closed to other accounts, tidy, and clear about what needs the JVM."""

import gc
import os
import socket
import stat
import subprocess
import sys
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock

import habitus
from habitus.engine import scratch
from habitus.engine.columns import hash_of
from habitus.engine.embedded.port import close_port
from habitus.engine.sizing import configured
from habitus.pipeline.context import Context
from support import as_table, random_visits, rows

pytestmark = pytest.mark.only("embedded")


def test_nothing_can_connect_to_its_port_and_the_session_works(spark):
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(spark._server.listening_address)
    assert spark.range(3).count() == 3


def test_a_connection_that_got_in_first_is_noticed_and_cut():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        program = (
            f"import socket; assert socket.create_connection(('127.0.0.1', {port})).recv(1) == b''"
        )
        stranger = subprocess.Popen([sys.executable, "-c", program])
        with listener.accept()[0]:
            assert not close_port(port)
            assert stranger.wait(30) == 0


def test_only_its_owner_can_enter_the_scratch_folder_and_files_go_with_their_frames(spark):
    folder = scratch.scratch_folder()
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    gc.collect()
    before = set(folder.iterdir())
    with Context() as context:
        derived = context.cache(spark.range(5)).where("id > 1")
    assert derived.count() == 3
    assert set(folder.iterdir()) - before
    del derived
    assert set(folder.iterdir()) - before == set()


def test_a_view_outlives_the_result_that_it_was_made_from(spark):
    found = habitus.regularity(spark.createDataFrame(as_table(random_visits(0))))
    count = found.regularity.count()
    found.regularity.createOrReplaceTempView("scores")
    found.unpersist()
    del found
    gc.collect()
    assert spark.sql("SELECT * FROM scores").count() == count > 0


def test_the_next_process_removes_an_abandoned_scratch_folder_and_no_live_one(tmp_path):
    abandoned, live = (tmp_path / f"habitus-scratch-{name}" for name in ("dead", "live"))
    for folder in abandoned, live:
        folder.mkdir()
        (folder / "rows").touch()
    with FileLock(live / "lock"):
        for folder in abandoned, live:
            os.utime(folder, (time.time() - 3600,) * 2)
        program = "from habitus.engine.scratch import scratch_folder; scratch_folder()"
        subprocess.run(
            [sys.executable, "-c", program], env=os.environ | {"TMPDIR": str(tmp_path)}, check=True
        )
    assert list(tmp_path.iterdir()) == [live]


def test_what_needs_the_jvm_names_the_engine_to_ask_for(spark):
    graph = habitus.location_graph(spark.createDataFrame(as_table(random_visits(0))))
    assert graph.degrees.count() == graph.vertices.count()
    for call in (
        lambda: graph.connectedComponents().count(),
        lambda: graph.pageRank(maxIter=1),
        lambda: spark.sparkContext,
        lambda: graph.edges.rdd,
        lambda: habitus.session(engine="spark"),
        lambda: habitus.open_lake("s3a://bucket/lake"),
    ):
        with pytest.raises(habitus.HabitusError, match='engine="spark"') as error:
            call()
        assert "\n" not in str(error.value)


@pytest.mark.spark
def test_a_file_that_holds_one_user_is_hashed_like_any_other(spark, tmp_path):
    pq.write_table(pa.table({"user": ["u", "u"]}), tmp_path / "one.parquet")
    hashes = spark.read.parquet(str(tmp_path / "one.parquet")).select(hash_of("user").alias("hash"))
    assert hashes.collect() == spark.range(1).selectExpr("xxhash64('u')").collect() * 2


def test_a_table_too_large_for_one_message_becomes_the_same_dataframe(spark):
    table = as_table(random_visits(0))
    for given in table, table.to_pandas():
        small = spark.createDataFrame(given)
        with configured(spark, {"spark.sql.session.localRelationCacheThreshold": "1"}):
            large = spark.createDataFrame(given)
        assert (large.dtypes, rows(large)) == (small.dtypes, rows(small))
    assert spark.createDataFrame(pa.table({"n": np.arange(20_000_000)})).count() == 20_000_000


def test_ctrl_c_during_a_query_is_an_interruption_that_leaves_the_engine_running():
    program = """
import os, signal, time, habitus
signal.signal(signal.SIGINT, signal.default_int_handler)
def interrupting(batches):
    time.sleep(0.25)
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.5)
    yield from batches
try:
    habitus.session().range(1, numPartitions=1).mapInArrow(interrupting, "id bigint").collect()
except KeyboardInterrupt:
    raise SystemExit(habitus.session().range(130).count())
"""
    assert subprocess.run([sys.executable, "-c", program], timeout=60).returncode == 130
