"""For each finding that is tested against chance: data without its structure, and data with it."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import pandas as pd

import habitus
from benchmarks.calibration import contacts, usage, visits

DataSet = Callable[[int], pd.DataFrame]


class Trial(NamedTuple):
    lacking: DataSet
    planted: DataSet
    # Earlier data, whose results the job builds on.
    earlier: DataSet | None = None


TRIALS = {
    "motifs.beyond_steps": Trial(visits.own_places, visits.errands),
    "predictability.order": Trial(visits.own_places, visits.rounds),
    "predictability.rhythm": Trial(visits.own_places, visits.evenings_at_home),
    "predictability.own_rhythm": Trial(visits.own_places_often, visits.evenings_at_home_often),
    "predictability.activity": Trial(visits.own_places, visits.one_place_for_each_activity),
    "forecast.accuracy": Trial(visits.own_places, visits.rounds),
    "regularity.timing": Trial(visits.own_places, visits.appointments),
    "encounters.periodic": Trial(contacts.chance_meetings, contacts.weekly_meetings),
    "encounters.regular": Trial(contacts.chance_meetings, contacts.weekly_meetings),
    "usage.communities": Trial(usage.same_services, usage.three_tastes),
    "profiles.groups": Trial(visits.shared_places, visits.kinds_of_people),
    "compare.differences": Trial(visits.groups_by_coin, visits.one_group_with_rounds),
    "profiles.moves": Trial(
        visits.same_people_later, visits.changed_people_later, earlier=visits.kinds_of_people
    ),
}


def outcomes(finding: str, seed: int) -> tuple[pd.Series, pd.Series]:
    """The finding's row of `findings` on the data that lacks its structure, and on the planted."""
    job, trial = finding.partition(".")[0], TRIALS[finding]
    lacking, planted = (findings(job, each, trial.earlier, seed) for each in trial[:2])
    return lacking.loc[finding], planted.loc[finding]


def all_outcomes(names: list[str], seed: int) -> list[tuple[pd.Series, pd.Series]]:
    return [outcomes(finding, seed) for finding in names]


@cache
def findings(job: str, data: DataSet, earlier: DataSet | None, seed: int) -> pd.DataFrame:
    """All that a job finds in one data set, by name."""
    analyse, table, options = getattr(habitus, job), data(seed), {"seed": seed}
    if earlier:
        options["saved"] = analyse(earlier(seed), **options)
    if job == "compare":
        options |= {"by": "group", "users": table[["user_id", "group"]].drop_duplicates()}
    results = analyse(table, **options)
    found = results.findings.set_index("finding")
    if job == "compare":  # That finding is a count, so the interval of one difference is checked.
        [row] = results.comparison.query("measure == 'pi_lz' and group != reference").itertuples()
        interval = row.difference, row.difference_low, row.difference_high
        found.loc["compare.differences", ["value", "low", "high"]] = interval
    return found
