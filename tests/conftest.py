import os
from pathlib import Path

import pytest

import habitus


@pytest.fixture(scope="session")
def spark():
    # Workers import helpers from here. The odd zone shows up any use of the process's own.
    os.environ["PYTHONPATH"] = str(Path(__file__).parent)
    session = habitus.session()
    session.conf.set("spark.sql.session.timeZone", "Asia/Kathmandu")
    return session


@pytest.fixture
def lake(spark, tmp_path):
    return habitus.open_lake(tmp_path / "lake", spark)


@pytest.fixture(scope="session")
def real_data():
    if not (folder := os.environ.get("HABITUS_REAL_DATA")):
        pytest.skip("HABITUS_REAL_DATA does not name the folder of public data sets")
    return Path(folder)
