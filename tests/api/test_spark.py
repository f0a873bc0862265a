import pyarrow as pa
import pytest
from pyspark.sql import functions as F

import habitus
from habitus.engine.sizing import task_count
from habitus.pipeline.context import Context
from support import ENGINE, as_table, random_visits, rows


@pytest.fixture(scope="module")
def table():
    return as_table(random_visits(3))


def as_rows(table):
    return sorted((tuple(row.values()) for row in table.to_pylist()), key=repr)


@pytest.mark.parametrize("measure", ["entropy", "irregularity"])
def test_spark_and_memory_give_equal_results(spark, table, measure):
    in_memory, on_spark = (
        getattr(habitus, measure)(each) for each in (table, spark.createDataFrame(table))
    )
    assert on_spark.columns == in_memory.column_names
    assert rows(on_spark) == as_rows(in_memory)


@pytest.mark.spark
def test_they_agree_on_numbered_ids_zoneless_times_and_named_zones(spark, table):
    frame = table.to_pandas().assign(card=lambda f: f["user_id"].str[1:].astype(int))[
        ["card", "time", "location_id"]
    ]
    expected = habitus.irregularity(frame, "card", timezone="Asia/Tokyo").sort_values(
        ["user_id", "location_id"]
    )
    instants = spark.createDataFrame(frame)
    zoneless = instants.withColumn(
        "time", F.expr("convert_timezone('Asia/Kathmandu', 'Asia/Tokyo', time)")
    )
    for found in (
        habitus.irregularity(instants, "card", timezone="Asia/Tokyo"),
        habitus.irregularity(zoneless, "card"),
    ):
        assert set(rows(found)) == set(expected.itertuples(index=False, name=None))
    with pytest.raises(habitus.HabitusError, match="timezone="):
        habitus.regularity(instants.withColumnRenamed("card", "user_id"))


@pytest.mark.spark
def test_a_large_frame_gets_more_partitions_and_the_session_keeps_its_settings(
    spark, table, monkeypatch
):
    monkeypatch.setattr("habitus.engine.sizing._ROWS_PER_PARTITION", len(table) // 70)
    frame, before = spark.createDataFrame(table), spark.conf.getAll
    asked = []
    by_key = Context.by_key
    monkeypatch.setattr(
        Context, "by_key", lambda *given: asked.append(task_count(spark)) or by_key(*given)
    )
    scores = habitus.entropy(frame)
    assert min(asked) >= 70
    if ENGINE == "spark":
        assert scores.rdd.getNumPartitions() >= 70
    assert spark.conf.getAll == before


def test_a_row_with_no_time_is_an_error_before_any_kernel_sees_it(spark):
    rows = spark.sql(
        "SELECT 'a' AS user_a, 'b' AS user_b, CAST(NULL AS TIMESTAMP) AS time, 0 AS utc_offset_s"
    )
    with pytest.raises(habitus.HabitusError, match="1 row has no time"):
        habitus.encounters(rows)


def test_the_sql_entropy_equals_the_table_function(spark, table):
    habitus.register_udfs(spark)
    query = """
        SELECT user_id,
            habitus_entropy(
                transform(sort_array(collect_list(struct(time, location_id))), v -> v.location_id)
            ) AS e
        FROM {visits} GROUP BY user_id
    """
    found = spark.sql(query, visits=spark.createDataFrame(table)).select("user_id", "e.*")
    assert rows(found) == as_rows(habitus.entropy(table, shuffled=False))


@pytest.mark.spark
def test_the_sql_functions_give_the_check_values_and_null_for_nothing(spark):
    habitus.register_udfs(spark, settings={"regularity.min_window_visits": 1})
    found = spark.sql("""
        SELECT habitus_fano(s, n), habitus_irregularity(t, 10, 2),
            habitus_radius_of_gyration(a, o), habitus_entropy(p).locations
        FROM VALUES
            (0.8D, 50, array(4, 16), array(0D, 0D), array(179.99D, -179.99D), array(1, NULL, 2)),
            (NULL, 3, array(4), array(1D), array(1D, 2D), array()),
            (1D, NULL, NULL, NULL, NULL, NULL) AS v(s, n, t, a, o, p)
    """)
    assert rows(found) == [
        pytest.approx((0.925585679, 0.22627417, 1111.9508, 2)),
        *[(None,) * 4] * 2,
    ]


@pytest.mark.parametrize("measure", ["stays", "trips", "homes", "flows"])
def test_numbered_places_stay_numbers_as_they_do_in_memory(spark, table, measure):
    numbers = table["location_id"].combine_chunks().dictionary_encode().indices
    table = table.set_column(table.column_names.index("location_id"), "location_id", numbers)
    in_memory, on_spark = (
        getattr(habitus, measure)(each) for each in (table, spark.createDataFrame(table))
    )
    for name in {"location_id", "origin", "destination", "home"} & set(on_spark.columns):
        assert on_spark.toArrow()[name].type == in_memory[name].type == pa.int32()
