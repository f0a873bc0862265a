import pytest

from support import as_table, random_visits


@pytest.fixture(scope="session")
def visits():
    return random_visits(7, users=24)


@pytest.fixture(scope="session")
def frame(spark, visits):
    return spark.createDataFrame(as_table(visits))
