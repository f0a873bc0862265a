"""Feeds jobs with only the people and the days of a selection."""

from collections.abc import Callable, Mapping
from functools import cached_property

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.columns import on_days_of
from habitus.model.inputs import EVENTS, INPUTS, USERS
from habitus.model.schema import Table
from habitus.model.selection import Selection
from habitus.model.wording import counted
from habitus.pipeline.choosing import USER_QUALITY, NobodyFitsError, chosen_users
from habitus.pipeline.context import Context, Frames
from habitus.pipeline.feeding import Feed
from habitus.pipeline.spec import Job


class SlicedFeed(Feed):
    """A feed that is limited to a selection, built on `whole`, the feed of all the data.

    Inputs and packed trajectories are taken from `whole` and filtered, so visits are not packed
    again. Any other table comes from `results_in_slice`, or else is computed from the filtered
    ones.
    """

    def __init__(
        self,
        whole: Feed,
        selection: Selection,
        results_in_slice: Callable[[str], DataFrame | None] = lambda name: None,
    ) -> None:
        def stored(name: str) -> DataFrame | None:
            if name in INPUTS:
                return self._filtered(INPUTS[name])
            return None if whole.plan.jobs.writer_of[name].narrows else results_in_slice(name)

        super().__init__(whole.plan, stored, whole.context, whole.reused)
        self.whole, self.selection = whole, selection

    def results(self, job: Job, context: Context) -> dict[str, DataFrame]:
        context.notes.extend(self._described)
        if job.narrows:
            return {table.name: self.table(table.name) for table in job.writes}
        return super().results(job, context)

    def _make(self, feeder: Job) -> Frames:
        if not feeder.narrows:
            return feeder.run(self.inputs(feeder), self.context)
        tables = {table.name: self._filtered(table) for table in feeder.writes}
        return feeder.narrowed(tables, self.selection)

    @cached_property
    def _chosen(self) -> DataFrame | None:
        """The ids of the users who fit `--where`; None if there is no `--where`."""
        if self.selection.where is None:
            return None
        tables: Mapping[str, DataFrame] = {n: self.whole.table(n) for n in self.plan.chosen_by}
        chosen = chosen_users(tables[USER_QUALITY], tables.get(USERS.name), self.selection.where)
        return self.context.cache(chosen)

    @cached_property
    def _described(self) -> list[str]:
        """The note that says which data is covered. It raises an error if no user fits."""
        if self._chosen is None:
            return [f"Only the data {self.selection.describe()}."]
        chosen, everyone = self._chosen.count(), self.whole.table(USER_QUALITY).count()
        if not chosen:
            raise NobodyFitsError(
                f"None of the {counted(everyone, 'user')} fits --where {self.selection.where}; "
                "`habitus show users` and `habitus show user_quality` list the values."
            )
        return [f"Only the data {self.selection.describe()}: {chosen:,} of {everyone:,} users fit."]

    def _filtered(self, table: Table) -> DataFrame:
        """A table's rows for the chosen users and, if it is an input with times, the chosen days.

        An encounter is kept only if both of its users are chosen.
        """
        rows = self.whole.table(table.name)
        if table.name in EVENTS and self.selection.cuts_days:
            rows = rows.where(on_days_of(self.selection))
        if self._chosen is None:
            return rows
        for column in table.people.named_in:
            chosen = self._chosen.select(F.col("user_id").alias(column))
            rows = rows.join(chosen, column, "left_semi").select(rows.columns)
        return rows
