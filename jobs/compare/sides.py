"""Two parts of each person's own time: weekdays and weekends, or before a date and from it on.

These parts are the two *sides* of a comparison. Each part becomes a user of its own, whose id is
the part's number (0 or 1) followed by the person's id. The other jobs can then measure both parts
in one pass.
"""

from dataclasses import dataclass
from datetime import date, timedelta

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import on_days_of
from habitus.engine.frames import union_of
from habitus.jobs.trajectories.narrowing import on_days_of as trajectories_on_days_of
from habitus.model.inputs import EVENTS
from habitus.model.selection import KINDS_OF_DAY, Selection
from habitus.model.span import Span
from habitus.pipeline.context import Context, Frames


@dataclass(frozen=True)
class Sides:
    """The two parts of time, as selections of days by name. The first is the reference."""

    by: str
    parts: dict[str, Selection]

    @property
    def names(self) -> list[str]:
        return list(self.parts)

    def split(self, inputs: Frames, context: Context) -> dict[str, DataFrame]:
        """The input tables and the trajectories, with each person split into one user a part."""
        numbered = list(enumerate(self.parts.values()))
        found = {
            name: union_of(
                _as_part(inputs[name].where(on_days_of(days)), number, *table.people.named_in)
                for number, days in numbered
            )
            for name, table in EVENTS.items()
            if name in inputs
        }
        if "trajectories" in inputs:
            parts = (
                _as_part(trajectories_on_days_of(inputs["trajectories"], days), number, "user_id")
                for number, days in numbered
            )
            found["trajectories"] = context.cache(union_of(parts))
        return found

    def equal_visits(self, users: DataFrame, least: int) -> DataFrame:
        """Add a column `wanted`: the number of visits in the shorter of the person's two parts.

        People who lack `least` visits in either part are dropped.
        """
        shorter = (
            users.groupBy(person().alias("person"))
            .agg(F.count("*").alias("parts"), F.min("visits").alias("wanted"))
            .where((F.col("parts") == 2) & (F.col("wanted") >= least))
        )
        return shorter.join(users.withColumn("person", person()), "person").drop("person", "parts")


def sides_of(by: str) -> Sides | None:
    """The two parts of time that `by` names, or None if it is neither `weekend` nor a date."""
    if by in ("weekend", "weekends"):
        return Sides("weekend", {days: Selection(days=days) for days in KINDS_OF_DAY})
    try:
        day = date.fromisoformat(by)
        before, after = Span(until=day - timedelta(1)), Span(since=day)
    except ValueError, OverflowError:
        return None
    return Sides(str(day), {"before": Selection(before), "after": Selection(after)})


def person() -> Column:
    """The person's own id: `user_id` without the part's number in front."""
    return F.substring("user_id", 2, 2**30)


def is_part(number: int) -> Column:
    return F.col("user_id").startswith(str(number))


def _as_part(rows: DataFrame, number: int, *user_columns: str) -> DataFrame:
    return rows.withColumns({name: F.concat(F.lit(str(number)), name) for name in user_columns})
