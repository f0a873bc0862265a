"""The documented commands on public data, against the figures of a slow, literal implementation."""

import shlex

import numpy as np
import pytest

import habitus
from browser import faults_of, opened
from publications import assert_tells_of_no_few_people
from support import rows

PHOENIX = (
    "--clock utc --map user=UserId --map time=Local_Time --map offset=TimeZone --map "
    "location=VenueId"
)


@pytest.fixture
def ingest(cli, lake, real_data):
    def ingest(kind, path, options):
        return cli("ingest", kind, real_data / path, "--lake", lake.root, *shlex.split(options))

    return ingest


def test_phoenix(cli, ingest, lake):
    assert "35,299 kept, 38 duplicates, 0 rejected" in ingest(
        "visits", "foursquare_phoenix", f"{PHOENIX} --map activity=L1_Category"
    )
    papers_rule = cli("motifs", "--lake", lake.root, "--set", "motifs.min_users=1")
    assert "3,757 person-days hold 129 motifs in 19 topologies" in papers_rule
    assert "3,757 person-days hold 87 motifs in 10 topologies" in cli("run", "--lake", lake.root)

    coverage = {
        row[0]: row[1:]
        for row in rows(lake.table("motif_topologies"), "topology", "days", "eligible_days")
    }
    assert (coverage["AB"], coverage["AB,BA"]) == ((3655, 3757), (164, 1021))
    assert rows(lake.table("motifs").where("motif_id = 1"), "activities", "days") == [
        (["Shop & Service", "Residence"], 401)
    ]

    pis = np.array(
        rows(lake.table("predictability").where("pi_lz IS NOT NULL"), "pi_lz", "pi_shannon")
    )
    assert (len(pis), *np.median(pis, axis=0)) == pytest.approx((391, 0.533957, 0.410643), abs=5e-7)

    scores = np.array(rows(lake.table("regularity"), "irregularity"))
    assert (len(scores), scores.mean()) == pytest.approx((168, 0.491435), abs=5e-7)


def test_phoenix_has_outages_and_gowalla_has_short_stays_and_bursts(cli, ingest, lake, real_data):
    ingest("visits", "foursquare_phoenix", PHOENIX)
    printed = cli("quality", "--lake", lake.root)
    assert "2012-09-16 to 2012-10-02" in printed
    assert "83 have no row" in printed
    other = habitus.open_lake(lake.root.with_name("gowalla"), lake.spark)
    other.ingest("visits", real_data / "gowalla_snap_nyc/gowalla_events.csv.gz", preset="gowalla")
    other.run("quality")
    scored = other.table("user_quality").where("rows >= 20").toPandas()
    assert scored[["short_stay", "bursts"]].mean().tolist() == pytest.approx([0.24, 0.1], abs=0.01)


def test_the_default_taxonomy_types_phoenix(ingest):
    assert "Every row with a category gets its activity" in ingest(
        "visits", "foursquare_phoenix", f"{PHOENIX} --dry-run"
    )


def test_gowalla_gets_new_york_time_from_its_coordinates(ingest):
    printed = ingest(
        "visits", "gowalla_snap_nyc/gowalla_events.csv.gz", "--preset gowalla --dry-run"
    )
    assert "Read 138,957 rows: 138,957 fit" in printed
    assert "2010-10-11 20:21:28" in printed


@pytest.mark.parametrize(
    ("path", "options", "pecs", "by_period", "recs"),
    [
        (
            "upb_hyccups2012",
            "--map user_a=1 --map user_b=2 --map time=3 --map duration=4 --unit duration=ms "
            "--timezone Europe/Bucharest",
            40,
            {1: 9, 7: 7},
            1,
        ),
        (
            "sociopatterns_office/tij_InVS13.dat.gz",
            "--preset sociopatterns --origin 2013-06-24 --timezone Europe/Paris",
            20,
            {1: 16, 3: 4},
            0,
        ),
    ],
    ids=["Hyccups", "SocioPatterns"],
)
def test_contact_networks(ingest, lake, path, options, pecs, by_period, recs):
    ingest("encounters", path, options)
    found = habitus.encounters(lake.table("encounters"), protocol=True)
    assert (found.pecs.count(), found.recs.count()) == (pecs, recs)
    assert by_period.items() <= dict(rows(found.pec_periods, "period", "pecs")).items()
    assert found.encounter_protocol.count() == pecs + recs


def test_hourly_app_counts(ingest, lake):
    options = "--encoding gbk --map user=id --map time=hour --unit time=hours --origin 2018-01-17"
    assert "75,414 kept" in ingest(
        "usage", "dpi_app_usage", f"{options} --map service=app_cat --map count=times"
    )
    [found] = habitus.usage(lake.table("usage")).usage_summary.collect()
    assert (found.users, found.structured) == (1637, True)
    assert found.communities in (4, 5)
    assert found.modularity >= 0.183 - 0.005
    assert found.modularity_null == pytest.approx(0.11, abs=0.015)


@pytest.mark.parametrize(
    ("path", "options", "said"),
    [
        (
            "gowalla_snap_nyc/gowalla_events.csv.gz",
            "--preset gowalla",
            "138,951 visits of 7,115 users",
        ),
        (
            "geolife_sample",
            "--rows fixes --clock utc",
            "visits of 2 users",
        ),
    ],
    ids=["Gowalla", "GeoLife"],
)
def test_visits_with_their_zone_from_coordinates(cli, ingest, lake, path, options, said):
    assert "Local time comes from the coordinates" in ingest("visits", path, options)
    assert said in cli("trajectories", "--lake", lake.root)


def test_geolife_goes_from_fixes_to_homes_flows_and_motifs_in_two_commands(cli, ingest, lake):
    ingest("visits", "geolife_sample", "--rows fixes --clock utc")
    assert "Home → Work" in cli("run", "--lake", lake.root)
    assert lake.table("mobility").where("home IS NOT NULL AND work IS NOT NULL").count() == 2
    assert lake.table("flows").toPandas()["trips"].sum() == lake.table("trips").count() > 100


@pytest.mark.parametrize(
    ("path", "options", "baselines", "least"),
    [
        ("foursquare_phoenix", PHOENIX, (391, 0.2964, 0.2876, 0.6328), 0.36),
        (
            "gowalla_snap_nyc/gowalla_events.csv.gz",
            "--preset gowalla",
            (1452, 0.0853, 0.0826, 0.2541),
            1.2 * 0.0853,
        ),
    ],
    ids=["Phoenix", "Gowalla"],
)
def test_the_forecast_beats_its_baselines(ingest, lake, path, options, baselines, least):
    ingest("visits", path, options)
    lake.run("forecast")
    [means] = lake.table("forecast_summary").collect()
    found = means.users, means.accuracy_favourite, means.accuracy_markov, 1 - means.new_place_share
    assert found == pytest.approx(baselines, abs=5e-5)
    assert means.accuracy >= least


@pytest.mark.parametrize(
    ("path", "options"),
    [
        ("foursquare_phoenix", PHOENIX),
        ("gowalla_snap_nyc/gowalla_events.csv.gz", "--preset gowalla"),
        ("geolife_sample", "--rows fixes --clock utc"),
    ],
    ids=["Phoenix", "Gowalla", "GeoLife"],
)
def test_what_is_shared_is_legible_and_stands_on_enough_people(
    ingest, lake, tmp_path, path, options
):
    ingest("visits", path, options)
    lake.run()
    lake.publish(tmp_path / "out")
    assert len(assert_tells_of_no_few_people(lake, tmp_path / "out")) > 30
    lake.report(tmp_path / "report.html")
    with opened(tmp_path / "report.html") as page:
        assert faults_of(page) == []
