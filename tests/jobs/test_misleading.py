"""Data that invites a false conclusion, and the true one."""

import numpy as np
import pandas as pd
import pytest

import habitus
from benchmarks.calibration import contacts, visits
from habitus.jobs.profiles.naming import NAMED
from habitus.synth.generate import generate
from habitus.udfs.profiles.features import FEATURES
from habitus.udfs.synth.visits import Population
from support import rows, verdicts
from twins.chance import joined_taps

MONDAY = pd.Timestamp("2024-01-01")


@pytest.fixture(scope="module")
def phoenix(real_data):
    names = {"UserId": "user_id", "VenueId": "location_id", "L1_Category": "activity"}
    names |= {"Latitude": "lat", "Longitude": "lon"}
    raw = pd.read_csv(real_data / "foursquare_phoenix/PHO_checkin.csv.gz")
    clock = pd.to_datetime(raw["Local_Time"]) + pd.to_timedelta(raw["TimeZone"], "min")
    return raw[list(names)].rename(columns=names).assign(time=clock)


def analysed(spark, job, table, **options):
    return getattr(habitus, job)(spark.createDataFrame(table), timezone="UTC", **options)


def test_phoenix_with_its_venues_permuted_has_no_finding(spark, phoenix):
    venue = ["location_id", "activity", "lat", "lon"]
    dealt = phoenix[venue].sample(frac=1, random_state=0, ignore_index=True)
    noise = phoenix.drop(columns=venue).join(dealt)
    found = {job: analysed(spark, job, noise) for job in ("motifs", "predictability", "profiles")}
    for results in found.values():
        assert "above_chance" not in verdicts(results).values()
    assert found["motifs"].motifs.where("beyond_chance").isEmpty()
    assert found["predictability"].predictability_spectrum.where("significant").isEmpty()
    assert not {name for (name,) in rows(found["profiles"].profiles, "profile")} & set(NAMED)


def test_phoenix_with_its_activities_permuted_over_places_gains_nothing_by_them(spark, phoenix):
    activities = phoenix.groupby("location_id")["activity"].first()
    activities[:] = np.random.default_rng(0).permutation(activities)
    noise = phoenix.assign(activity=phoenix["location_id"].map(activities))
    found = verdicts(analysed(spark, "predictability", noise))
    assert found["predictability.activity"] == "like_chance"


def test_nobody_changes_profile_between_even_weeks_and_odd_ones(spark, phoenix):
    is_odd = (phoenix["time"] - MONDAY).dt.days // 7 % 2 == 1
    even = analysed(spark, "profiles", phoenix[~is_odd])
    odd = analysed(spark, "profiles", phoenix[is_odd], saved=even)
    assert odd.profile_moves.where("moved").count() > 20
    assert verdicts(odd)["profiles.moves"] == "like_chance"


def test_gowallas_profiles_have_names_that_fit_them(lake, real_data):
    lake.ingest("visits", real_data / "gowalla_snap_nyc/gowalla_events.csv.gz", preset="gowalla")
    lake.run("profiles")
    people = lake.table("profiles").join(lake.table("profile_features"), "user_id").toPandas()
    names = set(people["profile"])
    assert "commuter" not in names
    assert names - set(NAMED)
    for name in names & set(NAMED):
        ranks = people[list(FEATURES)].rank(pct=True)[people["profile"] == name].mean() - 0.5
        assert (np.sign(ranks) * np.array(NAMED[name]) > 0).sum() >= 2 / 3 * np.count_nonzero(
            NAMED[name]
        )


def test_the_demos_headline_counts_only_the_pecs_beyond_chance(spark):
    met = generate(spark, "encounters", Population(400, 84, 0)).selectExpr(
        "user_a", "user_b", "time", "offset * 60 AS utc_offset_s"
    )
    found = habitus.encounters(met)
    pecs = found.pecs.toPandas()
    marked = set(pecs["members"][pecs["beyond_chance"]].explode())
    assert set() < marked < set(pecs["members"].explode())
    [(share, people)] = rows(found.findings.where("finding LIKE '%periodic'"), "value", "people")
    assert share * people == pytest.approx(len(marked))


def test_dense_chance_meetings_make_pecs_and_none_is_marked(spark):
    found = analysed(spark, "encounters", contacts.chance_meetings(0))
    assert found.pecs.count() > 1000
    assert found.pecs.where("beyond_chance").isEmpty()
    assert found.summary()[0].startswith("Like chance")


def test_studentlife_by_its_preset_has_buildings_and_few_pecs_beyond_chance(lake, real_data):
    lake.ingest("visits", real_data / "studentlife_wifi_location", preset="studentlife")
    lake.run("encounters", settings={"encounters.from_visits": True})
    students = lake.table("trajectories").toPandas()
    assert all(place.startswith("in[") for place in students["place_ids"].explode())
    assert 20 <= students["locations"].median() <= 60
    pecs = lake.table("pecs")
    assert pecs.where("beyond_chance").count() < pecs.count() / 10


def random_journeys(cards=60, journeys=60):
    """Each goes to any other of 50 stations, and starts where the last one ended."""
    stops = np.random.default_rng(0).integers(1, 50, (cards, journeys + 1)).cumsum(axis=1) % 50
    return pd.DataFrame(
        [
            (f"c{card}", MONDAY + pd.Timedelta(hours=7 * n + leg), f"s{stops[card, n + leg]}", way)
            for card in range(cards)
            for n in range(journeys)
            for leg, way in enumerate(["entry", "exit"])
        ],
        columns=["user_id", "time", "location_id", "direction"],
    )


def test_random_journeys_are_no_more_predictable_than_their_shuffle(spark):
    found = analysed(spark, "predictability", random_journeys())
    scores = found.predictability.toPandas()
    assert scores["pi_lz"].mean() == pytest.approx(scores["pi_lz_shuffled"].mean(), abs=0.01)
    assert verdicts(found)["predictability.order"] == "like_chance"


def test_taps_are_joined_as_their_twin_joins_them():
    taps = random_journeys(cards=5).sample(frac=0.8, random_state=0).sort_values("time")
    expected = pd.DataFrame(
        (card, at, place)
        for card, own in taps.groupby("user_id")
        for at, place in enumerate(joined_taps([*zip(own.location_id, own.direction, strict=True)]))
    )
    found, plain = habitus.entropy(taps, shuffled=False), habitus.entropy(expected, 0, 1, 2)
    pd.testing.assert_frame_equal(found.sort_values("user_id", ignore_index=True), plain[[*found]])
    assert habitus.entropy(taps, join_taps=False)["visits"].sum() == len(taps)


@pytest.mark.parametrize(("users", "minutes"), [(200, 15), (20, 1)])
def test_a_bot_changes_no_motif_and_is_named(spark, users, minutes):
    people = visits.errands(0).query(f"user_id.astype('int') < {users}", engine="python")
    popular = people[people.groupby("location_id")["time"].transform("size") >= 10]
    clock = pd.date_range(MONDAY, periods=14 * 1440 // minutes, freq=f"{minutes}min")
    bot = popular.sample(len(clock), replace=True, random_state=0).assign(user_id="bot", time=clock)
    without, found = (
        analysed(spark, "motifs", each) for each in (people, pd.concat([people, bot]))
    )
    assert not without.motifs.isEmpty()
    assert rows(found.motifs) == rows(without.motifs)
    assert any(line.startswith("Set aside: bot") for line in found.summary())


@pytest.mark.parametrize(
    ("kind", "job", "table", "results"),
    [
        ("visits", "regularity", visits.appointments, ["regularity"]),
        ("encounters", "encounters", contacts.weekly_meetings, ["pec_periods", "recs"]),
    ],
)
def test_one_row_of_1991_changes_nothing(lake, tmp_path, kind, job, table, results):
    clean = table(0)
    stray = clean[:1].assign(**dict.fromkeys(clean.filter(like="time"), pd.Timestamp("1991-03-06")))
    other = habitus.open_lake(tmp_path / "other", lake.spark)
    for each, given in (lake, clean), (other, pd.concat([clean, stray])):
        each.ingest(kind, given, timezone="UTC")
        each.run(job)
    assert any("Stray dates: 1 row" in " ".join(run.summary) for run in other.run().values())
    for name in results:
        assert rows(other.table(name)) == rows(lake.table(name)) != []
    own = f"job = '{job}'"
    assert rows(other.table("findings").where(own), "text") == rows(
        lake.table("findings").where(own), "text"
    )


def test_an_anchor_that_a_removed_row_set_does_not_outlive_it(lake):
    clean = visits.appointments(0)
    stray = clean[:1].assign(user_id="early", time=pd.Timestamp("1991-03-06"))
    lake.ingest("visits", pd.concat([clean, stray]), timezone="UTC")
    lake.run("regularity", settings={"trajectories.stray_share": 0})
    lake.forget("early")
    lake.run("regularity")
    assert len(rows(lake.table("regularity"))) == len(habitus.irregularity(clean))


def gps_tracks():
    """Two people who stay an hour at each of their places, and one who never stops."""
    rng = np.random.default_rng(0)
    clock = pd.date_range(MONDAY, periods=40 * 60, freq="min")
    lats = {user: 48 + rng.integers(6, size=40).repeat(60) / 50 for user in ("a", "b")}
    lats["driver"] = 48 + np.arange(len(clock)) / 1000
    return pd.concat(
        pd.DataFrame({"user_id": user, "time": clock, "lat": lat, "lon": 11.0})
        for user, lat in lats.items()
    )


def test_a_lakes_fixes_stay_fixes_in_python_and_a_user_with_no_stay_is_counted(lake):
    lake.ingest("visits", gps_tracks(), rows="fixes", timezone="UTC")
    runs = lake.run("trajectories", "predictability")
    assert "Left out 1 user with no stay of 30 minutes" in " ".join(runs["trajectories"].summary)
    expected, fixes = rows(lake.table("predictability"), "user_id", "pi_lz"), lake.table("visits")
    assert all(pi < 0.9 for _, pi in expected)
    assert rows(habitus.predictability(fixes).predictability, "user_id", "pi_lz") == expected
    assert rows(habitus.entropy(fixes), "user_id", "pi_lz") == expected
    in_memory = habitus.entropy(fixes.toArrow()).to_pandas()
    assert dict(in_memory[["user_id", "pi_lz"]].values) == pytest.approx(dict(expected))


def test_dense_fixes_that_nobody_has_called_so_are_refused(lake, spark, cli, tmp_path):
    gps_tracks().to_csv(path := tmp_path / "tracks.csv", index=False)
    options = "--lake", lake.root, "--timezone", "UTC"
    assert "--rows fixes" in cli("ingest", "visits", path, *options, code=2)
    with pytest.raises(habitus.HabitusError, match='rows="fixes"'):
        habitus.entropy(gps_tracks())
    with pytest.raises(habitus.HabitusError, match='rows="fixes"'):
        analysed(spark, "predictability", gps_tracks())


def test_the_median_of_two_is_their_mean_and_entropy_has_the_jobs_shuffle(spark):
    two = visits.rounds(0).query("user_id in ['1', '2']")
    found = analysed(spark, "predictability", two)
    scores = habitus.entropy(two).set_index("user_id")
    assert scores["pi_lz"].nunique() == 2
    [(median, text)] = rows(found.findings.where("finding LIKE '%bound'"), "value", "text")
    assert median == pytest.approx(scores["pi_lz"].mean())
    assert f"{median:.1%}" in text
    assert dict(rows(found.predictability, "user_id", "pi_lz_shuffled")) == pytest.approx(
        scores["pi_lz_shuffled"].to_dict()
    )
