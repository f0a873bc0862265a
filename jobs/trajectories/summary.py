"""What the packed table holds, in words."""

from collections.abc import Iterator

from pyspark.sql import functions as F

from habitus.jobs.job import Frames


def summarize(tables: Frames) -> Iterator[str]:
    totals = F.count("*"), F.sum("visits"), F.min("first_day"), F.max("last_day")
    users, visits, first, last = tables["trajectories"].agg(*totals).collect()[0]
    yield f"{visits:,} visits of {users:,} users, {first} to {last}." if users else "0 visits."
