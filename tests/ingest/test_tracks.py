"""JSON documents, GeoJSON, GPX, and Google's exports."""

import json
import zipfile

import pytest

from habitus import HabitusError

START, END, LOCAL = (
    "2024-06-01T08:00:00.000+02:00",
    "2024-06-01T10:00:00.000+02:00",
    "2024-06-01 08:00",
)
IN_UTC = "2024-06-01T06:00:00Z"
ROW = {"user": "u", "time": START, "location": 1.10}
FEATURE = {
    "type": "Feature",
    "properties": ROW,
    "geometry": {"type": "Point", "coordinates": [11.5, 48.1, 500]},
}
FIX = {"latitudeE7": 481000000, "longitudeE7": 115000000, "accuracy": 20, "deviceTag": 5}
RECORDS = {"locations": [FIX | {"timestampMs": "1717221600000", "activity": [{"type": "STILL"}]}]}
MONTH = {
    "timelineObjects": [
        {"activitySegment": {}},
        {
            "placeVisit": {
                "location": FIX | {"placeId": "P", "semanticType": "TYPE_HOME"},
                "duration": {"startTimestamp": IN_UTC, "endTimestamp": END},
            }
        },
    ]
}
SPAN = {"startTime": START, "endTime": END}
ANDROID = {
    "semanticSegments": [
        SPAN | {"timelinePath": [{"point": "48.1°, 11.5°", "time": START}]},
        SPAN
        | {
            "visit": {
                "topCandidate": {
                    "placeId": "P",
                    "semanticType": "HOME",
                    "placeLocation": {"latLng": "48.1°, 11.5°"},
                }
            }
        },
    ],
    "rawSignals": [],
}
IPHONE = [
    SPAN
    | {
        "visit": {
            "topCandidate": {
                "placeID": "P",
                "semanticType": "Home",
                "placeLocation": "geo:48.1,11.5",
            }
        }
    },
    {
        "startTime": "2024-06-01T05:50:00.000Z",
        "endTime": END,
        "timelinePath": [{"point": "geo:48.1,11.5", "durationMinutesOffsetFromStartTime": "10"}],
    },
]
GPX = f"""<?xml version="1.0"?><!-- A walk --><gpx xmlns="http://www.topografix.com/GPX/1/1">
<wpt lat="1" lon="2"><time>{IN_UTC}</time></wpt>
<trk><trkseg><trkpt lat="48.1" lon="11.5"><time>{IN_UTC}</time></trkpt></trkseg></trk></gpx>"""


def where_and_when(rows):
    return [(row["local"], row["lat"], row["lon"]) for row in rows if row["local"]]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("document", [[ROW], {"count": 1, "data": [ROW]}, ROW])
def test_the_rows_of_a_json_document_are_read(read, document, indent):
    text = json.dumps(document, indent=indent if document is not ROW else None).replace(
        "1.1", "1.10"
    )
    [row] = read("\ufeff" + text)
    assert (row["user_id"], row["local"], row["location_id"]) == ("u", LOCAL, "1.10")


def test_a_document_with_rows_under_several_keys_is_refused(read):
    days = {"ids": [1], "monday": [ROW] * 9000, "tuesday": [ROW]}
    with pytest.raises(HabitusError, match="has several arrays of objects"):
        read(json.dumps(days))


@pytest.mark.parametrize("indent", [None, 1, "lines"])
def test_geojson_gives_its_properties_and_points(read, indent):
    line = FEATURE | {"geometry": {"type": "LineString", "coordinates": [[1, 2], [3, 4]]}}
    collection = {"type": "FeatureCollection", "features": [FEATURE, line]}
    text = (
        f"{json.dumps(FEATURE)}\n{json.dumps(line)}"
        if indent == "lines"
        else json.dumps(collection, indent=indent)
    )
    assert where_and_when(read(text)) == [(LOCAL, 48.1, 11.5), (LOCAL, None, None)]


def test_geojson_in_metres_is_refused(read):
    system = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::27700"}}
    with pytest.raises(HabitusError, match="27700; save it in degrees"):
        read(json.dumps({"crs": system, "features": [FEATURE]}))


@pytest.mark.parametrize(
    "text",
    [
        GPX,
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps(FIX | {"timestamp": IN_UTC}),
    ],
    ids=["GPX", "records", "indented records", "records as lines"],
)
def test_a_track_is_one_persons_fixes(ingest, lake, write, text):
    printed = ingest(write(text, "ann.walk"))
    assert where_and_when(printed.rows) == [(LOCAL, 48.1, 11.5)]
    assert (printed.rows["user_id"], printed.rows["activity"]) == (["ann"], [None])
    with pytest.raises(HabitusError, match="The rows of this lake are fixes"):
        lake.ingest("visits", write(text), rows="visits")


@pytest.mark.parametrize("export", [MONTH, ANDROID, IPHONE], ids=["month", "Android", "iPhone"])
def test_a_timeline_gives_its_visits_and_counts_the_rest(ingest, export):
    printed = ingest(json.dumps(export, indent=1, ensure_ascii=False), "--user ann")
    assert "Read 2 rows: 1 kept, 0 duplicates, 0 rejected, 1 left out." in printed
    [row] = printed.rows
    assert where_and_when([row]) == [(LOCAL, 48.1, 11.5)]
    assert (row["user_id"], row["location_id"], row["activity"], row["seconds"]) == (
        "ann",
        "P",
        "Residence",
        7200,
    )


@pytest.mark.parametrize("export", [ANDROID, IPHONE], ids=["Android", "iPhone"])
def test_a_timelines_paths_are_read_as_fixes(read, export):
    assert where_and_when(read(json.dumps(export), rows="fixes")) == [(LOCAL, 48.1, 11.5)]


def test_a_whole_takeout_is_read_as_fixes_or_as_visits(read, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "ann.zip", "w") as archive:
        archive.writestr("Takeout/archive_browser.html", "<!DOCTYPE html><html>")
        members = {
            "Records": RECORDS,
            "Settings": {"devices": [{"name": "a"}]},
            "2024/JUNE": MONTH,
            "2024/JULY": MONTH,
        }
        for name, content in members.items():
            archive.writestr(f"Takeout/Location History/{name}.json", json.dumps(content, indent=1))
    with pytest.raises(HabitusError, match="--rows fixes or --rows visits"):
        read(path)
    assert read(path, rows="fixes")["user_id"] == ["ann"]
    rows = read(path, rows="visits")
    assert [row["user_id"] for row in rows if not row["reason"]] == ["ann", "ann"]
    assert all(name in rows.notes[0] for name in ("browser.html", "Records.json", "Settings.json"))


def test_files_that_name_no_user_never_become_one_person_unasked(ingest, write):
    first = write(GPX, "a/track.gpx")
    second = write(GPX.replace("06:00", "07:00"), "b/track.gpx")
    assert "give --user NAME" in ingest(first.parents[1], code=2)
    assert "its rows are those of track" in ingest(first)
    assert "ingested before" in ingest(first)
    assert "the lake has one called track already" in ingest(second, code=2)
    assert ingest(second, "--user-from-filename '(\\w)/track'").rows["user_id"] == ["track", "b"]


def test_a_track_is_refused_by_a_lake_of_visits(ingest):
    ingest("user,time,location\nu,2024-06-01 08:00,a\n")
    assert "holds fixes, not visits" in ingest(GPX, code=2)


def test_gpx_reads_no_other_file(read, tmp_path):
    (tmp_path / "secret").write_text("hush")
    entity = f'<!DOCTYPE gpx [<!ENTITY s SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    rows = read(f'{entity}<gpx><trk><trkpt lat="1" lon="1"><time>&s;</time></trkpt></trk></gpx>')
    assert rows["reason"] == ["no time"]
