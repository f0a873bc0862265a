"""Cells, zones, the tables that are made on request, and GeoJSON."""

import json

import h3
import pandas as pd
import pytest
import shapely

from commuters import Commuters
from habitus import HabitusError
from support import files_that_hold, rows


@pytest.fixture
def tracked(lake):
    lake.ingest("visits", Commuters(0, people=12).fixes(), rows="fixes", timezone="UTC")
    return lake


def zones_file(path, boxes):
    features = [
        {
            "type": "Feature",
            "properties": {"kind": "district", "NAME": name},
            "geometry": shapely.geometry.mapping(shapely.box(*box)),
        }
        for name, box in boxes.items()
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), "utf-8-sig")
    return {"movement.zones": str(path)}


def test_peoples_own_places_meet_in_cells_and_no_trip_is_lost(tracked):
    assert "by H3 cell" in " ".join(tracked.run("movement")["movement"].summary)
    places, stays = tracked.table("places").toPandas(), tracked.table("stays").toPandas()
    at = stays.groupby("location_id")[["lat", "lon"]].transform("mean")
    cells = pd.Series([h3.latlng_to_cell(*point, 8) for point in at.to_numpy()]).value_counts()
    assert places.set_index("location_id")["visits"].to_dict() == cells.to_dict()
    assert (places["lat"][0], places["lon"][0]) == pytest.approx(
        h3.cell_to_latlng(places["location_id"][0])
    )
    assert tracked.table("flows").toPandas()["trips"].sum() == tracked.table("trips").count()


def test_zones_stand_for_places_and_a_changed_file_runs_the_job_again(tracked, tmp_path):
    halves = {"南": (47, 47, 49, 48.145), "north": (47, 48.145, 49, 49)}
    settings = zones_file(tmp_path / "zones.geojson", halves)
    tracked.run("movement", settings=settings)
    stays = tracked.table("stays").toPandas()
    south = (stays["lat"] < 48.145).sum()
    expected = [("north", len(stays) - south), ("南", south)]
    assert rows(tracked.table("places"), "location_id", "visits") == expected
    assert tracked.table("home_areas").where("role = 'home'").toPandas()["users"].sum() == 12
    assert tracked.run("movement", settings=settings)["movement"].unchanged
    zones_file(tmp_path / "zones.geojson", {"north": halves["north"]})
    assert "an end in no zone" in " ".join(
        tracked.run("movement", settings=settings)["movement"].summary
    )
    assert rows(tracked.table("places"), "location_id", "visits") == expected[:1]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Cannot read the zones"),
        ("name,lat", "not a GeoJSON"),
        ('{"features": [{"geometry": {"type": "Point", "coordinates": [1, 2]}}]}', "points"),
        ({"a": (500_000, 180_000, 510_000, 190_000)}, "EPSG:4326"),
    ],
)
def test_a_bad_file_of_zones_gets_its_cause(lake, add, tmp_path, content, cause):
    add("u,2024-01-02 12:00,a,")
    if isinstance(content, dict):
        zones_file(tmp_path / "zones", content)
    elif content:
        (tmp_path / "zones").write_text(content)
    with pytest.raises(HabitusError, match=cause):
        lake.run("movement", settings={"movement.zones": str(tmp_path / "zones")})


@pytest.mark.spark
def test_geojson_has_a_feature_for_each_row_with_longitude_first(lake_by_uri, cli, tmp_path):
    lake, name = lake_by_uri, 'a "b" </script>'
    visits = {"user": "u", "time": pd.date_range("2024-01-01", periods=3, freq="h")}
    places = {"location": [name, "c", "d"], "lat": [50, 51, None], "lon": [1.5, 2.5, None]}
    lake.ingest("visits", pd.DataFrame(visits | places), timezone="UTC")
    lake.run("movement")

    def features(table, *options):
        cli("export", table, "--lake", lake.root, "--out", tmp_path / "out.geojson", *options)
        return json.loads((tmp_path / "out.geojson").read_text())["features"]

    first, _, last = features("stays")
    assert first["geometry"] == {"type": "Point", "coordinates": [1.5, 50]}
    assert first["properties"]["location_id"] == name
    assert pd.Timestamp(first["properties"]["time"]) == pd.Timestamp("2024-01-01", tz="UTC")
    assert last["geometry"] is None
    assert features("flows")[0]["geometry"]["coordinates"] == [[1.5, 50], [2.5, 51]]
    assert features("places", "--where", "visits > 1") == []
    assert "no positions" in cli(
        "export", "day_shapes", "--lake", lake.root, "--out", "a.geojson", code=2
    )


def test_stays_follow_their_slice_are_not_stored_and_forget_reaches_them(tracked, cli):
    assert "habitus movement" in cli("show", "stays", "--lake", tracked.root, code=2)
    tracked.run("movement")
    tracked.run("movement", where="user_id = '3'", days="weekends", as_="one")
    stays = tracked.table("stays", as_="one").toArrow().to_pandas()
    assert (set(stays["user_id"]), set(stays["time"].dt.day_of_week)) == ({"3"}, {5, 6})
    assert "on request" in cli("show", "--lake", tracked.root)
    assert not (tracked.root / "stays").exists()
    [(home,)] = rows(tracked.table("mobility").where("user_id = '3'"), "home")
    tracked.forget("3")
    assert files_that_hold(tracked.root, home) == []
    tracked.run("movement")
    assert "0 of the 0 that fit" in cli(
        "show", "trips", "--lake", tracked.root, "--where", "user_id = '3'"
    )
