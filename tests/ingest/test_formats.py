import gzip
import lzma
import os
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from habitus import HabitusError
from habitus.ingest.options import make_options, presets
from habitus.ingest.read.formats import base

CLEAN = "user,time,location\n007,2012-04-03 18:09,Café 北\n"


@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_a_named_encoding_is_used(read, encoding):
    text = CLEAN.replace("\n", "\r\n")
    assert read(text.encode(encoding), encoding=encoding)["location_id"] == ["Café 北"]


@pytest.mark.parametrize(
    "content",
    [CLEAN.encode("utf-16"), CLEAN.encode() * 500 + b"7,2012-04-03 18:09,Caf\xe9\n"],
    ids=["head", "deep"],
)
def test_invalid_bytes_are_an_error_that_names_the_option(read, content):
    with pytest.raises(HabitusError, match=r"rows\.csv is not valid utf-8 text.*--encoding"):
        read(content)


@pytest.mark.spark
def test_a_folder_of_mixed_files_under_an_awkward_name(read, write):
    folder = "it's [2] 100% é+/"
    write(CLEAN, f"{folder}a.csv.gz")
    write(
        "Place;Lat;Lon;UID;Timestamp\nb;33,5;-112,25;7;2012-04-03 18:09\n", f"{folder}deeper/b.CSV"
    )
    write('{"user": 8, "time": "2012-04-03 18:09", "location": "c"}', f"{folder}c.jsonl")
    write("", f"{folder}empty.csv")
    root = write("About these files", f"{folder}README.txt").parent
    pd.DataFrame({"user": [9.0], "time": "2012-04-03 18:09", "location": 4}).to_parquet(
        root / "d.parquet"
    )
    rows = read(root)
    assert set(zip(rows["user_id"], rows["location_id"], rows["lon"], strict=True)) == {
        ("007", "Café 北", None),
        ("7", "b", -112.25),
        ("8", "c", None),
        ("9", "4", None),
    }
    assert set(rows["local"]) == {"2012-04-03 18:09"}
    assert rows.notes[:2] == [f"Not read: {root}/README.txt.", f"No rows in: {root}/empty.csv."]


def test_a_glob_with_ids_in_the_file_names(read, write):
    for name in "wifi_u07.csv", "wifi_u7.csv", "other.csv":
        folder = write("time,location\n2012-04-03 18:09,a,\n", name).parent
    assert sorted(read(folder / "wifi_*", user_from_filename=r"u(\d+)")["user_id"]) == ["07", "7"]


def test_the_first_of_many_files_that_is_at_fault_is_named_and_too_many_are_refused(
    read, write, monkeypatch
):
    for name, header in ("a", "user"), ("b", "who"), ("c", "who"):
        folder = write(CLEAN.replace("user", header), f"{name}.csv").parent
    with pytest.raises(HabitusError, match=r"No column of .*b\.csv is known to be the user"):
        read(folder)
    monkeypatch.setattr("habitus.ingest.read.limits.MAX_FILES", 2)
    with pytest.raises(HabitusError, match="more than 2 files"):
        read(folder)


@pytest.mark.spark
def test_records_that_span_lines_survive_any_split_of_the_file(read, monkeypatch):
    text = "user,time,location\n" + "".join(
        f'{user},2012-04-03 18:09,"a\nb"\n' for user in range(60)
    )
    monkeypatch.setattr(base, "PART_BYTES", 500)
    rows = read(text)
    assert (rows["user_id"], set(rows["location_id"])) == (
        [str(user) for user in range(60)],
        {"a\nb"},
    )


@pytest.mark.parametrize("seed", range(5))
def test_each_line_is_read_once_wherever_a_file_is_cut(read, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    users = [f"{number}{'x' * rng.integers(30)}" for number in range(200)]
    lines = ["user,time,location", *(f"{user},2012-04-03 18:09,a" for user in users)]
    monkeypatch.setattr(base, "PART_BYTES", int(rng.integers(5, 400)))
    monkeypatch.setattr(base, "BLOCK_CHARACTERS", int(rng.integers(3, 90)))
    assert read(["\n", "\r\n", "\r"][seed % 3].join(lines) + "\n" * (seed % 2))["user_id"] == users


@pytest.mark.spark
@pytest.mark.parametrize("unit", ["us", "ns"])
def test_parquet_tells_instants_from_local_clocks(read, tmp_path, unit):
    clock = datetime(2012, 4, 3, 18, 9)
    for name, zone in ("instant", "UTC"), ("zoneless", None):
        table = pa.table(
            {
                "time": pa.array([clock], pa.timestamp(unit, zone)),
                "location": [2**53 + 1],
                "user": [name],
            }
        )
        pq.write_table(table, tmp_path / f"{name}.parquet")
    instant, zoneless = (
        read(tmp_path / f"{name}.parquet", timezone="Europe/Rome")
        for name in ("instant", "zoneless")
    )
    assert instant["local"] + zoneless["local"] == ["2012-04-03 20:09", "2012-04-03 18:09"]
    assert instant["location_id"] == ["9007199254740993"]


@pytest.mark.spark
def test_a_dataframe_a_delta_table_and_partitioned_parquet(spark, read, tmp_path):
    frame = spark.sql(
        "SELECT '007' AS `Card ID`, 1333476540L AS time, 3600 AS utc_offset_s, 'a' AS `stop.id`"
    )
    plain = frame.toDF("user", "time", "utc_offset_s", "location")
    plain.write.format("delta").save(str(tmp_path / "delta"))
    plain.write.partitionBy("user").parquet(str(tmp_path / "parts"))
    for source in frame, tmp_path / "delta", tmp_path / "parts":
        rows = read(source)
        assert (rows["user_id"], rows["local"]) == (["007"], ["2012-04-03 19:09"])
    with pytest.raises(HabitusError, match="delta is a Delta table"):
        read(tmp_path / "d*")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("empty.csv", "", r"empty\.csv is empty"),
        ("header.csv", "user,time,location\n", r"header\.csv has a header but no rows"),
        ("book.xlsx", "PK\x03\x04", r"book\.xlsx is damaged"),
        ("list.json", '[{"user": 1}]', r"No column of .*list\.json is known to be the time"),
        ("cut.json", '[{"user": 1}, {"us', r"cut\.json is damaged or cut short"),
        ("settings.json", '{\n"a": 1}', "JSON with no array of objects"),
        ("broken.parquet", "PAR1\x15\0", r"broken\.parquet is damaged"),
        ("cut.csv.xz", lzma.compress(CLEAN.encode())[:-30], r"cut\.csv\.xz is damaged or cut"),
        ("cut.csv", gzip.compress(CLEAN.encode())[:-9], r"cut\.csv is damaged or cut"),
        ("a.db", "SQLite format 3\0", "is an SQLite database .*, which habitus does not read"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c", "is a 7-Zip archive"),
        ("a.csv", "%PDF-1.7", "is a PDF document"),
        ("a.kml", '<?xml version="1.0"?>\n<kml></kml>', "is a KML file"),
        ("a.bin", bytes(range(256)), "is not text, nor any format"),
    ],
)
def test_a_file_with_no_readable_rows_says_which_and_why(read, write, name, content, message):
    with pytest.raises(HabitusError, match=message):
        read(write(content, name))


def test_a_pipe_is_refused_and_not_waited_for(read, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(HabitusError, match="is a pipe"):
        read(tmp_path / "pipe")


def test_text_that_begins_like_another_format_is_text(read):
    columns = {"user": "1", "time": "2", "location": "3"}
    for user in "PAR1", "ORC", "BZh9":
        assert read(f"{user}\t2012-04-03 18:09\ta\n", map=columns)["user_id"] == [user]


def test_a_missing_path_is_named(read, tmp_path):
    with pytest.raises(HabitusError, match=r"no file or folder .*nothing\*"):
        read(tmp_path / "nothing*")


# A row of each publisher's form, made up here: at 18:09 local time on 3 April 2012.
SAMPLES = {
    "gowalla": ("a.txt", "u\t2012-04-03T22:09:00Z\t40.7\t-73.9\t12\n"),
    "brightkite": ("a.txt", "u\t2012-04-03T22:09:00Z\t40.7\t-73.9\tab12\n"),
    "gowalla-motifs": (
        "a.csv",
        "userid,placeid,datetime,lat,lng,spot_categories\nu,1,2012-04-03 "
        "18:09:00,40.7,-73.9,\"[{'url': '/categories/45', 'name': 'Airport'}]\"\n",
    ),
    "foursquare-tsmc2014": (
        "dataset_TSMC2014_NYC.txt",
        b"u\t4a\t4b\tCaf\xe9\t40.7\t-73.9\t-240\tTue Apr 03 22:09:00 +0000 2012\n",
    ),
    "weeplaces": (
        "weeplace_checkins.csv",
        "userid,placeid,datetime,lat,lon,city,category\nu,p,2012-04-03T22:09:00,40.7,-73.9,NY,Food:Pizza\n",
    ),
    "geolife": (
        "Data/u/Trajectory/1.plt",
        "Geolife trajectory\nWGS 84\nAltitude is in Feet\nReserved 3\n0,2,255,My "
        "Track,0,0,2,8421376\n0\n39.9,116.3,0,492,41002.4,2012-04-03,10:09:00\n",
    ),
    "trackintel": (
        "a.csv",
        "id,user_id,started_at,finished_at,geom\n0,u,2012-04-03 16:09:00+00:00,2012-04-03 "
        "17:00:00+00:00,POINT (8.5 47.4)\n",
    ),
    "studentlife": (
        "wifi_location_u07.csv",
        "time,location\n1333490940,in[library],\n1333491000,near[library; gym;],\n",
    ),
    "journeys": (
        "a.csv",
        "card_id,entry_time,entry_station,exit_time,exit_station\nu,2012-04-03 18:09,a,,\n",
    ),
}


@pytest.mark.parametrize("preset", SAMPLES)
def test_a_preset_reads_its_publishers_form(read, write, tmp_path, preset):
    name, content = SAMPLES[preset]
    write(content, name)
    [row] = (row for row in read(tmp_path / "in", preset=preset) if not row["left_out"])
    user = "07" if preset == "studentlife" else "u"
    assert (row["user_id"], row["local"]) == (user, "2012-04-03 18:09")
    assert (row["category"] is None) == (row["activity"] is None)


def test_the_contact_preset_reads_unix_times(read):
    [row] = read("1333476540 9 10\n", "encounters", preset="sociopatterns", timezone="UTC")
    assert (row["user_a"], row["end_time"]) == ("10", datetime(2012, 4, 3, 18, 9, tzinfo=UTC))


def test_every_preset_is_tested():
    assert set(presets()) == {*SAMPLES, "sociopatterns"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "gowala"}, "did you mean 'gowalla'"),
        ({"preset": "sociopatterns"}, "holds encounters"),
        ({"map": {"usr": "a"}}, "did you mean 'user'"),
        ({"timezone": "London"}, "did you mean 'Europe/London'"),
        ({"unit": {"duration": "fortnights"}}, "no unit"),
        ({"clock": "gmt"}, "'utc' or 'local'"),
        ({"encoding": "utf-9"}, "--encoding"),
        ({"user_from_filename": "("}, "regular expression"),
        ({"origin": "yesterday"}, "write it as 2024-01-31"),
        ({"max_rejected": 5}, "a share from 0 to 1"),
        ({"delimiter": "ab"}, "one punctuation mark"),
        ({"keep": {"mode": "("}}, "--keep needs a regular expression"),
        ({"entry": "x", "exit": "X"}, "both --entry and --exit"),
        ({"user": "me", "map": {"user": "card"}}, "both give the user"),
        ({"time_format": "%Q"}, "--time-format"),
        ({"time_format": "yyyy-mm-dd HH:mm"}, "--time-format"),
    ],
)
def test_a_bad_option_is_named_with_its_fix(options, message):
    with pytest.raises(HabitusError, match=message):
        make_options("visits", **options)
