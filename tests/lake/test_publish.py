"""`publish` lets out only what stands on enough people."""

import json

import pandas as pd
import pytest

from habitus import HabitusError
from habitus.engine.sizing import configured
from habitus.model.schema import People
from publications import assert_tells_of_no_few_people


@pytest.fixture
def party(lake):
    """Twelve people go from a shop to the flat of the first, who also has a hobby of their own."""
    visits = [
        (f"person{user}", f"2024-01-{day:02} {hour}:00", place, activity)
        for user in range(12)
        for day in range(1, 11)
        for hour, place, activity in [
            (10, "=office", "Community"),
            (12, "shop", "Shopping"),
            *[(15, "lodge", "Falconry")] * (user == 0),
            *[(23, "flat0", "Residence")] * (user == 0 or day == 1),
        ]
    ]
    table = pd.DataFrame(visits, columns=["user", "time", "location", "activity"])
    lake.ingest("visits", table, timezone="UTC")
    lake.run("movement", "motifs", "forecast", settings={"motifs.min_users": 1})
    return lake


def everything_in(folder):
    return "".join(path.read_text() for path in folder.iterdir() if path.suffix != ".parquet")


def test_rare_places_rare_labels_and_a_private_home_stay_in_and_are_counted(party, cli, tmp_path):
    out = tmp_path / "out"
    assert "cover fewer than 10 people" in cli("publish", "--lake", party.root, "--out", out)
    tables, text = assert_tells_of_no_few_people(party, out), everything_in(out)
    assert [word for word in ("person0", "flat0", "lodge", "Falconry") if word in text] == []
    assert [*tables["places"]["location_id"]] == ["=office", "shop"]
    assert "'=office" in (out / "places.csv").read_text()
    manifest = json.loads((out / "publication.json").read_text())
    assert manifest["tables"]["places"]["left_out"] == 2
    assert manifest["settings"]["motifs"]["motifs.min_users"] == 1
    dictionary = pd.read_csv(out / "dictionary.csv").groupby("table")["column"].agg(list)
    assert dictionary.to_dict() == {name: [*table] for name, table in tables.items()}

    party.publish(out, min_people=13)
    assert pd.read_parquet(out / "places.parquet").empty
    with pytest.raises(HabitusError, match="holds other files"):
        party.publish(tmp_path)


def test_a_slice_is_published_without_its_predicate(party, tmp_path):
    party.run("movement", where="user_id <> 'person3'", as_="most")
    party.publish(tmp_path / "out", as_="most")
    assert pd.read_csv(tmp_path / "out/places.csv")["users"].tolist() == [11, 11]
    assert "person3" not in everything_in(tmp_path / "out")


def test_a_slice_without_the_resident_does_not_name_their_home(party, cli, tmp_path):
    party.run("movement", where="user_id <> 'person0'", as_="guests")
    assert party.table("guests.places").where("location_id = 'flat0'").first().users == 11
    for command, out in ("publish", "out"), ("report", "out/report.html"):
        cli(command, "--lake", party.root, "--as", "guests", "--out", tmp_path / out)
    assert [*pd.read_parquet(tmp_path / "out/places.parquet")["location_id"]] == ["=office", "shop"]
    assert "flat0" not in everything_in(tmp_path / "out")
    assert "the most visitors is" in party.table("guests.findings").toPandas()["text"].str.cat()
    assert "the most visitors is" not in everything_in(tmp_path / "out")


def test_no_place_is_named_while_the_homes_of_the_whole_lake_are_unknown(party, cli, tmp_path):
    party.forget("person5")
    party.run("movement", where="user_id <> 'person0'", as_="guests")
    printed = "".join(
        cli(command, "--lake", party.root, "--as", "guests", "--out", tmp_path / out)
        for command, out in (("publish", "out"), ("report", "out/report.html"))
    )
    assert "Left out places, as it names places" in printed
    assert "until the private homes are known" in (tmp_path / "out/report.html").read_text()
    assert "flat0" not in everything_in(tmp_path / "out")


def test_results_that_still_count_a_forgotten_person_are_not_published(party, tmp_path):
    party.forget("person5")
    assert "Left out day_shapes" in " ".join(party.publish(tmp_path / "out"))
    assert not (tmp_path / "out/day_shapes.csv").exists()


def test_a_table_is_private_until_it_counts_its_people():
    assert not People().is_shareable
    assert not People(named_in=("user_id",), counted_in="users").is_shareable
    assert People(counted_in="users").is_shareable


@pytest.mark.spark
@pytest.mark.only("spark")
def test_a_session_with_large_strings_shares_no_home_and_no_formula(
    spark, party, lake_by_uri, tmp_path
):
    with configured(spark, {"spark.sql.execution.arrow.useLargeVarTypes": "true"}):
        lake_by_uri.publish(tmp_path / "out")
    assert "flat0" not in everything_in(tmp_path / "out")
    assert "'=office" in (tmp_path / "out/places.csv").read_text()
