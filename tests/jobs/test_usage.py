from itertools import product

import igraph
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score

import habitus
from habitus.jobs.usage.wording import in_words
from habitus.native import usage as divergence
from habitus.udfs.synth import usage as habits
from habitus.udfs.synth.visits import Population
from habitus.udfs.usage.louvain import communities
from support import HOUR, MONDAY, as_table, rows
from twins import usage as twin
from twins.visits import Visit


def shares(seed, users=120):
    rng = np.random.default_rng(seed)
    tastes = rng.dirichlet(np.full(30, 0.3), size=4)[rng.integers(4, size=users)]
    return rng.multinomial(25, tastes) / 25


def test_distances_equal_scipys_and_the_twins():
    demand = shares(0, 25)
    smooth = 0.99 * demand + 0.01 / 30
    expected = squareform(pdist(smooth, lambda p, q: (entropy(p, q, 2) + entropy(q, p, 2)) / 2))
    assert divergence.distances(demand, 0.01) == pytest.approx(expected, abs=1e-12)
    assert expected[0, 1] == pytest.approx(twin.distance(demand[0], demand[1]))


@pytest.mark.parametrize("seed", range(4))
def test_modularity_is_that_of_igraphs_louvain_or_better(seed):
    found, _, modularity, error = communities(shares(seed), 0.01, 0)
    weights = np.exp(-divergence.distances(shares(seed), 0.01)) - np.eye(len(found))
    reference = igraph.Graph.Weighted_Adjacency(weights, "upper").community_multilevel("weight")
    assert modularity == pytest.approx(twin.modularity(weights, found))
    without_each = [
        twin.modularity(weights[np.ix_(rest, rest)], found[rest])
        for rest in ~np.eye(len(found), dtype=bool)
    ]
    assert error == pytest.approx(np.sqrt((len(found) - 1) * np.var(without_each)))
    assert modularity > reference.modularity - 0.005
    assert communities(shares(seed), 0.01, 0)[0].tolist() == found.tolist()


@pytest.fixture(scope="module")
def table():
    rows = habits.usage(pa.record_batch({"id": np.arange(400)}), Population(400, 7, 0)).to_pandas()
    return rows.assign(utc_offset_s=3600, cohort=rows["cohort"].astype(str))


@pytest.fixture(scope="module")
def found(spark, table):
    return habitus.usage(spark.createDataFrame(table))


def recovery(found):
    members = found.usage_communities.toPandas()
    members["planted"] = habits.planted(pa.array([*members["user_id"]]), 0)[1]
    assert len(members) == 3 * 400
    return min(
        adjusted_rand_score(own["planted"], own["community"])
        for _, own in members.groupby(["view", "cohort"])
    )


def test_planted_groups_are_recovered_in_each_view_and_cohort(found):
    assert recovery(found) >= 0.95
    assert rows(found.usage_summary, "communities", "structured") == [(5, True)] * 6
    groups = (
        found.usage_groups.where("view = 'time_service' AND cohort = 'budget handsets'")
        .orderBy("community")
        .collect()
    )
    assert [row.users for row in groups] == sorted((row.users for row in groups), reverse=True)
    assert groups[0].description == "Video, Games; 20:00–22:00"


def test_they_are_recovered_beyond_the_sample_too(spark, table):
    sampled = habitus.usage(spark.createDataFrame(table), sample_users=100)
    assert recovery(sampled) >= 0.95
    assert "a seeded sample of 100 people" in sampled.summary()[0]


def test_demand_and_patterns_equal_their_twins(found, table):
    cells = [
        (row, column)
        for view, _, row, column in sorted(rows(found.usage_cells))
        if view == "time_service"
    ]
    assert sorted(cells) == sorted(product([f"{hour:02}" for hour in range(24)], habits.SERVICES))
    hour = (table["time"] + pd.Timedelta(hours=1)).dt.strftime("%H")
    expected = twin.demand(
        zip(
            table["user_id"], zip(hour, table["service"], strict=True), table["count"], strict=True
        ),
        cells,
    )
    for user, own, values in rows(
        found.usage_demand.where("view = 'time_service'"), "user_id", "cells", "shares"
    ):
        assert np.bincount(own, values, len(cells)) == pytest.approx(expected[user])

    largest = "view = 'time_service' AND cohort = 'premium handsets' AND community = 0"
    pattern = twin.pattern(
        [expected[user] for (user,) in rows(found.usage_communities.where(largest), "user_id")]
    )
    assert dict(rows(found.usage_patterns.where(largest), "cell", "share")) == pytest.approx(
        {c: s for c, s in enumerate(pattern) if s}
    )


def test_data_with_no_groups_has_no_more_structure_than_its_null(spark, table):
    dealt = table.assign(
        user_id=np.random.default_rng(0).permutation(table["user_id"]), cohort="all"
    ).drop(columns="scene")
    found = habitus.usage(spark.createDataFrame(dealt), max_labels=5)
    [summary] = found.usage_summary.collect()
    assert (summary.view, summary.structured) == ("time_service", False)
    assert summary.modularity == pytest.approx(summary.modularity_null, rel=0.1)
    assert found.summary()[0].startswith("Like chance")
    assert found.usage_cells.where("column = 'other'").count() * 6 == found.usage_cells.count()


def test_a_record_takes_the_scene_of_the_visit_that_it_falls_in(spark):
    visits = as_table(
        [
            Visit("u", MONDAY, 0, "library", end=MONDAY + HOUR),
            Visit("u", MONDAY + 5 * HOUR, 0, "gym"),
        ]
    )
    minutes = {-1: 1, 0: 10, 60: 20, 61: 1, 330: 70, 331: 1}
    records = pd.DataFrame(
        {
            "user_id": "u",
            "time": pd.to_datetime(MONDAY + 60 * np.array(list(minutes)), unit="s", utc=True),
        }
    ).assign(utc_offset_s=0, service="Mail", count=list(minutes.values()))
    found = habitus.usage(
        spark.createDataFrame(records), spark.createDataFrame(visits), min_records_per_day=0
    )
    demand = found.usage_demand.selectExpr(
        "view", "inline(arrays_zip(cells, shares))"
    ).withColumnRenamed("cells", "cell")
    assert rows(
        demand.join(found.usage_cells, ["view", "cell"]).where("view = 'scene_service'"),
        "row",
        "shares",
    ) == [("gym", 0.7), ("library", 0.3)]
    assert "usage.min_users" in found.summary()[-1]


def test_quiet_users_give_empty_tables_and_the_reason(spark, table):
    found = habitus.usage(spark.createDataFrame(table[:200]), min_records_per_day=10**6)
    assert found.usage_communities.isEmpty()
    assert "usage.min_records_per_day" in found.summary()[1]


def test_a_description_joins_hours_across_midnight():
    pattern = pd.DataFrame(
        {"row": ["00", "08", "22", "23"], "column": "Home", "users": [9, 1, 6, 9]}
    )
    assert in_words("time_scene", pattern) == "at Home; 22:00–01:00"
