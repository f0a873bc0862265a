"""What the packed table holds, in words."""

from collections.abc import Iterator

from pyspark.sql import functions as F

from habitus.model.wording import counted
from habitus.pipeline.context import Frames


def findings(tables: Frames) -> Iterator[str]:
    totals = F.count("*"), F.sum("visits"), F.min("first_day"), F.max("last_day")
    users, visits, first, last = tables["trajectories"].agg(*totals).collect()[0]
    whose = f" of {counted(users, 'user')}, {first} to {last}" if users else ""
    yield f"{counted(visits or 0, 'visit')}{whose}."
