"""The suite runs on one engine: embedded, or that of HABITUS_ENGINE.

A test marked `spark` also runs in the suite's second part, on Apache Spark. One marked
`only("embedded")` or `only("spark")` is left out on the other engine.
"""

import os
from pathlib import Path

import pytest

import habitus
from habitus.cli import main
from habitus.engine.buckets import bucket_file_system
from habitus.engine.choice import choose
from habitus.engine.sizing import sized_for
from servers import s3_server
from support import ENGINE, as_table, random_visits


def pytest_collection_modifyitems(config, items):
    def fits(item):
        return all(mark.args == (ENGINE,) for mark in item.iter_markers("only"))

    config.hook.pytest_deselected(items=[item for item in items if not fits(item)])
    items[:] = filter(fits, items)


@pytest.fixture(scope="session")
def spark():
    # Sized for a small input, as the tests' are.
    session = choose(ENGINE, inputs=[__file__]).start().spark
    # An odd zone shows up any result that depends on the session's.
    session.conf.set("spark.sql.session.timeZone", "Asia/Kathmandu")
    with sized_for(session, 0):
        yield session


@pytest.fixture
def lake(spark, tmp_path):
    return habitus.open_lake(tmp_path / "lake", spark)


@pytest.fixture
def lake_by_uri(spark, tmp_path):
    """The same folder as `lake`. On Spark, a URI is kept through delta-spark and not delta-rs."""
    return habitus.open_lake((tmp_path / "lake").as_uri(), spark)


@pytest.fixture(scope="session")
def visits():
    return random_visits(7, users=24)


@pytest.fixture(scope="session")
def frame(spark, visits):
    return spark.createDataFrame(as_table(visits))


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("HABITUS_REAL_DATA")):
        pytest.skip("HABITUS_REAL_DATA does not name the folder of public data sets")
    return Path(folder)


@pytest.fixture
def cli(spark, capsys):
    """Runs a command in this process, checks its exit code and returns what it printed."""

    def run(*arguments, code=0):
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        streams = capsys.readouterr()
        printed = streams.err + streams.out
        assert stopped.value.code == code, printed
        return printed

    return run


@pytest.fixture(scope="session")
def s3():
    """pyarrow's view of an S3 server, to which the variables AWS_* now lead."""
    with s3_server() as variables, pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield bucket_file_system()
