"""Inputs whose columns have types: Parquet, Feather, workbooks, and tables in memory."""

import json
import struct
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet as pq
import pytest

from habitus import HabitusError
from support import rows as rows_of

CLOCK, LOCAL = datetime(2024, 6, 3, 8), "2024-06-03 08:00"


def table(**columns):
    return pa.table({"user": ["u"], "time": [CLOCK], "location": ["a"]} | columns)


@pytest.fixture
def parquet(tmp_path):
    def parquet(rows, name="rows.parquet", **options):
        (tmp_path / "in").mkdir(exist_ok=True)
        pq.write_table(rows, tmp_path / "in" / name, **options)
        return tmp_path / "in" / name

    return parquet


@pytest.mark.spark
def test_each_parquet_file_is_read_by_its_own_types(read, parquet):
    tokyo = pa.array([CLOCK - timedelta(hours=9)], pa.timestamp("ns", "Asia/Tokyo"))
    parquet(
        table(
            time=pa.array([CLOCK], pa.timestamp("ms")), duration=pa.array([90], pa.duration("s"))
        ),
        "a:1",
    )
    parquet(
        table(time=tokyo, user=[7.0], duration=pa.array([90_000], pa.duration("ms"))),
        "b.parquet.gzip",
    )
    folder = parquet(
        table(time=[20240603080000], user=pa.array([7], pa.uint64()), duration=[90]), "c.pq"
    ).parent
    rows = read(folder, timezone="Asia/Tokyo")
    assert (rows["local"], sorted(rows["user_id"])) == ([LOCAL] * 3, ["7", "7", "u"])
    assert {row["end_time"] - row["time"] for row in rows} == {timedelta(seconds=90)}


@pytest.mark.parametrize(
    ("zone", "offset"), [("Europe/London", 0), ("Europe/Berlin", 3600), ("-05:00", -18_000)]
)
def test_a_columns_own_zone_is_the_local_clock(read, parquet, zone, offset):
    winter = pa.array([datetime(2024, 1, 3, 8)], pa.timestamp("ns", zone))
    path = parquet(table(time=winter))
    assert read(path)["utc_offset_s"] == read(path, clock="local")["utc_offset_s"] == [offset]
    assert read(path, timezone="Asia/Tokyo")["utc_offset_s"] == [32_400]


def test_the_int96_times_that_spark_writes_are_instants(read, parquet):
    path = parquet(table(), use_deprecated_int96_timestamps=True, store_schema=False)
    assert read(path, timezone="Europe/Rome")["local"] == ["2024-06-03 10:00"]


def test_an_unused_column_never_matters_and_a_date_completes_a_time_of_day(read, parquet):
    unused = {"waited": [timedelta(1)], "clock": [time(8)], "tags": [[{"a": 1}]], "none": [None]}
    assert read(parquet(table(**unused)))["local"] == [LOCAL]
    assert read(parquet(table(time=[time(8)], date=[date(2024, 6, 3)])))["local"] == [LOCAL]


def test_a_date_with_a_zone_is_the_date_there(read, parquet):
    midnight = pa.array([datetime(2024, 6, 2, 22)], pa.timestamp("us", "Europe/Berlin"))
    assert read(parquet(table(time=["08:00"], date=midnight)))["local"] == [LOCAL]


def test_typed_ids_are_tidied_as_text_is_and_rounded_ones_refused(read, parquet):
    users = pa.array([" Jose\u0301 "]).dictionary_encode()
    assert read(parquet(table(user=users, location=[b"\xff\x01"])))[0]["raw"] == json.dumps(
        {"user": "José", "time": "2024-06-03 08:00:00", "location": "FF01"}, separators=(",", ":")
    )
    with pytest.raises(HabitusError, match="has been rounded"):
        read(parquet(table(user=[2.0**60])))


@pytest.mark.parametrize("form", ["file", "stream"])
def test_feather_is_read(read, tmp_path, form):
    if form == "stream":
        with pa.ipc.new_stream(tmp_path / "rows", table().schema) as stream:
            stream.write_table(table())
    else:
        pyarrow.feather.write_feather(table(), tmp_path / "rows")
    assert read(tmp_path / "rows")["local"] == [LOCAL]


@pytest.mark.parametrize("point", [struct.pack("<BIdd", 1, 1, 11.5, 48.1), {"x": 11.5, "y": 48.1}])
def test_geoparquet_gives_its_points_if_they_are_in_degrees(read, parquet, point):
    def in_system(code):
        column = {"encoding": "WKB", "crs": {"id": {"authority": "EPSG", "code": code}}}
        described = json.dumps({"primary_column": "shape", "columns": {"shape": column}})
        return parquet(table(shape=[point]).replace_schema_metadata({"geo": described}))

    [row] = read(in_system(4326))
    assert (row["lat"], row["lon"], row["utc_offset_s"]) == (48.1, 11.5, 7200)
    with pytest.raises(HabitusError, match=r"coordinates in EPSG:3857.*to_crs"):
        read(in_system(3857))


@pytest.mark.spark
@pytest.mark.parametrize(
    "convert", [pa.table, pa.Table.to_pandas, pl.from_arrow, lambda rows: None]
)
def test_a_lake_ingests_pandas_polars_arrow_and_a_dataframe_with_an_interval(spark, lake, convert):
    given = table(duration=[timedelta(minutes=30)])
    frame = convert(given)
    if frame is None:
        frame = spark.sql(
            f"SELECT 'u' AS uid, TIMESTAMP_NTZ '{CLOCK}' AS ts, 'a' AS place, "
            "INTERVAL '30' MINUTE AS duration, array(1) AS tags"
        )
    assert lake.ingest("visits", frame, timezone="UTC").row_counts["visits"] == 1
    [(start, end)] = rows_of(lake.table("visits"), "time", "end_time")
    assert (start.replace(tzinfo=None), end - start) == (CLOCK, timedelta(minutes=30))
    with pytest.raises(HabitusError, match="--replace"):
        lake.ingest("visits", frame, timezone="Asia/Tokyo")


def test_a_pandas_table_may_have_an_index_mixed_ids_and_any_other_column(read, lake):
    frame = pd.DataFrame(
        {"user": [7, "a7", None], "location": 1, "other": object()},
        pd.Index([CLOCK] * 3, name="time"),
    )
    assert read(frame)["user_id"] == ["7", "a7", None]
    with pytest.raises(HabitusError, match="type int cannot be ingested"):
        lake.ingest("visits", 7)


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            sheet.sheet_state = "hidden" if name == "Hidden" else "visible"
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


def test_a_workbook_gives_the_rows_of_each_sheet_that_has_any(read, workbook):
    header = [None, "Card", "Tap time", "Station", "Duration"]
    path = workbook(
        Notes=[["About", "this export"], ["Made", "in June"]],
        May=[["Taps, by card"], [], header, [None, "007", CLOCK, 'A, "b"\nc', timedelta(hours=26)]],
        June=[header, [None, 123456789012345, datetime(2024, 6, 4), 1.5, time(0, 30)]],
        Hidden=[header, [None, "h", CLOCK, "A", 1]],
        Empty=[],
    )
    rows = read(path)
    assert [
        (row["user_id"], row["local"], row["location_id"], row["end_time"] - row["time"])
        for row in rows
    ] == [
        ("007", LOCAL, 'A, "b"\nc', timedelta(hours=26)),
        ("123456789012345", "2024-06-04 00:00", "1.5", timedelta(minutes=30)),
    ]
    assert rows.notes[:2] == [
        f"Not read: {path}[Notes], {path}[Hidden].",
        f"No rows in: {path}[Empty].",
    ]
    assert read(path, files="M*")["user_id"] == ["007"]


def test_a_workbook_is_refused_for_a_rounded_card_a_missing_column_or_a_far_cell(read, workbook):
    with pytest.raises(HabitusError, match="as a spreadsheet rounds"):
        read(workbook(Taps=[["card", "time", "station"], [6335970000000001, CLOCK, "a"]]))
    with pytest.raises(HabitusError, match="--map time=COLUMN, from its columns: card, when"):
        read(workbook(Taps=[["card", "when", "station"], [1, CLOCK, "a"]]))
    book = openpyxl.load_workbook(path := workbook(Taps=[["card"]]))
    book.active["XFD1048576"] = "stray"
    book.save(path)
    with pytest.raises(HabitusError, match="reaches XFD1048576, which is over the limit"):
        read(path)


def test_a_word_document_is_named_as_no_workbook(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as document:
        document.writestr("[Content_Types].xml", "")
    with pytest.raises(HabitusError, match="an office document that is no workbook"):
        read(tmp_path / "a.docx")
