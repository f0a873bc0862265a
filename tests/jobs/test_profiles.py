import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import habitus
from habitus.jobs.profiles import groups
from habitus.jobs.profiles.spec import ProfileSettings
from habitus.native import synth as kinds
from habitus.udfs.profiles.model import Scale, standardised, vote
from habitus.udfs.shared.arrow import user_keys
from habitus.udfs.synth import visits as city
from support import rows
from twins import profiles as twin


def people(users, days):
    return city.visits(pa.record_batch({"id": np.arange(users)}), city.Population(users, days, 0))


@pytest.fixture(scope="module")
def features():
    return habitus.graph_features(pa.table(people(2000, 84)))


def profiles_of(features, seed):
    scales = {}
    for name, values in features.drop_columns("user_id").to_pandas().items():
        mean, deviation = values.mean(), values.std()
        scales[name] = Scale(
            mean=mean, deviation=deviation, low=mean - 4 * deviation, high=mean + 4 * deviation
        )
    points = standardised(features, scales)
    fitted = groups.identify(points[~np.isnan(points).any(axis=1)], scales, ProfileSettings(), seed)
    return (
        vote(features.combine_chunks().to_batches()[0], fitted)
        .to_pandas()
        .set_index("user_id")["profile"]
    )


def test_planted_kinds_are_recovered(features):
    found = profiles_of(features, 0)
    planted = [kinds.KINDS[kinds.kind_of(key)] for key in user_keys(pa.array(found.index), 0)]
    table = pd.crosstab(found.to_numpy(), np.array(planted))
    assert table.max(axis=1).sum() / len(found) > 0.85
    assert set(table.idxmax(axis=1)) == set(kinds.KINDS)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_nine_in_ten_keep_their_profile_under_another_seed(features, seed):
    assert (profiles_of(features, 0) == profiles_of(features, seed)).mean() >= 0.9


def test_a_signature_equals_its_twin():
    points = np.random.default_rng(0).normal(size=(300, 4))
    members = points[:, 0] - points[:, 2] > 1
    assert (
        tuple(groups.signature(points, members, 0.05))
        == twin.signature(points, members)
        == (1, 0, -1, 0)
    )


@pytest.mark.parametrize(
    ("own", "expected"),
    [
        ((1, 1, 0, 0), 0),
        ((1, 1, 1, 0), 1),
        ((1, 1, 1, -1), 0),
        ((1, 0, 0, 0), None),
        ((-1, 1, 1, 1), None),
    ],
)
def test_a_cluster_joins_the_earliest_best_group_that_it_does_not_contradict(own, expected):
    assert groups.best_match(np.array(own), np.array([(1, 1, 0, 0), (1, 1, 1, 1)])) == expected


@pytest.fixture(scope="module")
def visits(spark):
    return (
        spark.createDataFrame(pa.table(people(150, 60)))
        .selectExpr("*", "offset * 60 AS utc_offset_s")
        .cache()
    )


def test_spark_and_memory_give_equal_features_with_or_without_place_ids(visits):
    for table in visits, visits.drop("location_id"):
        in_memory = habitus.graph_features(table.toArrow())
        assert rows(habitus.graph_features(table)) == sorted(
            (tuple(r.values()) for r in in_memory.to_pylist()), key=repr
        )


def test_stability_is_the_features_of_each_users_first_weeks(visits):
    table = visits.toArrow().to_pandas()
    day = (table["time"] + pd.Timedelta(hours=1)).dt.floor("D")
    since_first = (day - day.groupby(table["user_id"]).transform("min")).dt.days
    tracked = since_first.groupby(table["user_id"]).transform("max") + 1 >= 56
    expected = habitus.graph_features(table[tracked & (since_first < 56)])["hub_size"]
    found = habitus.profiles(visits.drop("lat", "lon"))
    stability = found.profile_stability.where("feature = 'hub_size'")
    assert rows(stability, "weeks", "users", "mean")[1:] == [
        pytest.approx((8, len(expected), expected.mean()))
    ]
    assert len(json.loads(found.profile_model.first().groups)["scales"]) == 4


def test_the_location_graph_counts_every_transition(visits):
    graph = habitus.location_graph(visits)
    assert graph.vertices.count() == visits.select("user_id", "location_id").distinct().count()
    assert (
        sum(n for (n,) in rows(graph.edges, "transitions"))
        == visits.count() - visits.select("user_id").distinct().count()
    )


def test_few_users_have_features_and_no_groups(visits):
    found = habitus.profiles(visits, min_users=1000)
    assert (found.profile_features.isEmpty(), found.profiles.isEmpty()) == (False, True)
    assert "profiles.min_users" in found.summary()[-1]


def test_saved_groups_apply_to_another_span_and_say_who_moved(lake, visits):
    lake.ingest("visits", visits.drop("offset"))
    lake.run("profiles", until="2024-01-31")
    before, model = (
        dict(rows(lake.table("profiles"), "user_id", "profile")),
        rows(lake.table("profile_model")),
    )
    for _ in range(2):
        lake.run("profiles", since="2024-02-01", settings={"profiles.groups_from": str(lake.root)})
        after = dict(rows(lake.table("profiles"), "user_id", "profile"))
        assert {row[0]: row[1:3] for row in rows(lake.table("profile_moves"))} == {
            u: (before.get(u), after.get(u)) for u in before | after
        }
    assert rows(lake.table("profile_model")) == model
    assert np.mean([before[user] == after[user] for user in before.keys() & after]) > 0.6
