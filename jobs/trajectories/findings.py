"""What the packed table holds, in words."""

from collections.abc import Iterator

from pyspark.sql import functions as F

from habitus.jobs.shared.sentences import descriptive
from habitus.model.findings import Finding
from habitus.model.wording import counted
from habitus.pipeline.context import Context, Frames


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    totals = F.count("*"), F.sum("visits"), F.min("first_day"), F.max("last_day")
    users, visits, first, last = tables["trajectories"].agg(*totals).collect()[0]
    whose = f" of {counted(users, 'user')}" if users else ""
    if users:  # Either date may be one person's, so no finding holds them.
        context.notes.insert(0, f"They span {first} to {last}.")
    text = f"The data holds {counted(visits or 0, 'visit')}{whose}."
    yield descriptive("trajectories.visits", text, users, visits or 0)
