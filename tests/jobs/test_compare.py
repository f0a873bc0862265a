import numpy as np
import pandas as pd
import pytest
from scipy import stats

import habitus
from benchmarks.calibration import visits


def by_group(table, **options):
    return habitus.compare(
        table, "group", users=table[["user_id", "group"]].drop_duplicates(), **options
    )


def row_of(found, measure, group):
    return found.comparison.set_index(["measure", "group"]).loc[measure, group]


def test_means_and_intervals_equal_scipys_and_a_planted_difference_is_put_into_words(spark):
    table = visits.one_group_with_rounds(0)
    found = by_group(table)
    a, b = (own.groupby("user_id").size() for _, own in table.groupby("group"))
    row = row_of(found, "rows", "b")
    assert (row.users, row.value, row.reference) == (len(b), pytest.approx(b.mean()), "a")
    assert [row.low, row.high] == pytest.approx(stats.ttest_1samp(b, 0).confidence_interval())
    welch = stats.ttest_ind(b, a, equal_var=False).confidence_interval()
    assert [row.difference_low, row.difference_high] == pytest.approx(welch, abs=0.05)
    assert (row.verdict, row_of(found, "rows", "a").verdict) == ("like_chance", "descriptive")
    assert row_of(found, "pi_lz", "b").verdict == "above_chance"
    assert found.summary()[0].startswith("People differ by group")
    assert "where group is b" in found.summary()[1]
    assert {"coverage", "range", "predictability", "features", "motifs", "timing"} <= set(
        found.comparison["family"]
    )


@pytest.mark.parametrize("seed", range(3))
def test_groups_that_differ_only_in_their_number_of_visits_differ_in_nothing_else(spark, seed):
    table = visits.World(seed, visits_a_day=6).table()
    is_b = table["user_id"].astype(int) % 2 == 1
    is_kept = ~is_b | (np.random.default_rng(seed).random(len(table)) < 0.15)
    table = table.assign(group=np.where(is_b, "b", "a"))[is_kept]
    naive = habitus.entropy(table).dropna().merge(table[["user_id", "group"]].drop_duplicates())
    assert stats.ttest_ind(*(own["entropy_lz"] for _, own in naive.groupby("group"))).pvalue < 1e-4
    real = by_group(table).comparison.query("verdict == 'above_chance'")
    assert "rows" in set(real["measure"])
    assert not {"predictability", "range", "features", "profiles"} & set(real["family"])


@pytest.mark.parametrize(("by", "groups"), [("weekend", "weekends"), ("2024-02-12", "after")])
def test_parts_of_time_are_compared_within_the_people_who_are_seen_in_both(spark, by, groups):
    world = visits.World(0, visits_a_day=6)
    day = world.second // 86_400
    is_second = day % 7 >= 5 if by == "weekend" else day >= 42
    unchanged = habitus.compare(world.table(), by).comparison.query("family != 'coverage'")
    assert "above_chance" not in set(unchanged.query("family != 'motifs'")["verdict"])
    world.rank[is_second & world.some(0.4)] = 0
    found = habitus.compare(world.table(), by)
    assert row_of(found, "pi_lz", groups).difference > 0.1
    assert row_of(found, "pi_lz", groups).verdict == "above_chance"

    rows = pd.DataFrame({"user": world.user, "day": day, "side": is_second})
    rows = rows[~world.table().duplicated()]
    pace = rows.groupby(["user", "side"])["day"].agg(lambda days: len(days) / days.nunique())
    pairs, row = pace.unstack().dropna(), row_of(found, "rows_per_active_day", groups)
    assert (row.users, row.value) == (len(pairs), pytest.approx(pairs[True].mean()))
    paired = stats.ttest_rel(pairs[True], pairs[False]).confidence_interval()
    assert [row.difference_low, row.difference_high] == pytest.approx(paired)
    assert "rows" not in set(found.comparison["measure"])


def test_the_shares_of_profiles_are_those_of_the_table_and_their_features_prove_nothing(lake):
    lake.ingest("visits", visits.kinds_of_people(0), timezone="UTC")
    lake.ingest("users", pd.DataFrame({"user": range(200), "far": np.arange(200) % 2 == 1}))
    lake.run("profiles")
    lake.compare("far")
    shares = lake.table("comparison").where("family = 'profiles' AND group = 'true'").toPandas()
    far = lake.table("profiles").join(lake.table("users").where("far"), "user_id").toPandas()
    expected = far["profile"].value_counts(normalize=True).drop("other", errors="ignore")
    found = shares[shares["value"] > 0].set_index("measure")["value"]
    assert found.to_dict() == pytest.approx(expected.add_prefix("profile: ").to_dict())
    lake.compare("profile")
    verdicts = lake.table("comparison").where("family = 'features'").toPandas()["verdict"]
    assert "above_chance" not in set(verdicts) != set()


def test_a_number_with_many_values_is_cut_at_its_quartiles_and_small_groups_are_not_tested(spark):
    table, ids = visits.own_places(0), np.arange(200)
    users = pd.DataFrame(
        {"user_id": ids, "Age": ids // 4, "rare": ids < 5, "name": ids.astype(str)}
    )
    ages = habitus.compare(table, "age", users=users).comparison.query("measure == 'rows'")
    assert ages["users"].between(45, 55).tolist() == [True] * 4
    assert habitus.compare(table, "rare", users=users).summary()[0].startswith("Too little data")
    with pytest.raises(habitus.HabitusError, match=r"compare\.max_groups"):
        habitus.compare(table, "name", users=users)
    with pytest.raises(habitus.HabitusError, match="give age, rare, name, short_stay"):
        habitus.compare(table, "agee", users=users)


def test_a_fraction_that_most_people_have_at_its_largest_still_makes_two_groups(spark):
    ids = np.arange(200)
    users = pd.DataFrame({"user_id": ids, "share": np.minimum(0.5 + ids / 80, 1)})
    found = habitus.compare(table := visits.own_places(0), "share", users=users).comparison
    sizes = found.query("measure == 'rows'").set_index("group")["users"].to_dict()
    assert sizes == {"up to 0.9875": 40, "over 0.9875": table["user_id"].nunique() - 40}
