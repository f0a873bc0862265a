"""Reads a table by its name, whether it is stored or is a view that a job makes when asked."""

import json
from typing import TYPE_CHECKING

from habitus.lake.lake import Lake
from habitus.lake.queries import Queried
from habitus.model.errors import HabitusError
from habitus.model.inputs import USERS
from habitus.model.selection import slice_of
from habitus.model.settings import make_settings
from habitus.pipeline.choosing import tables_to_choose_by
from habitus.pipeline.feeding import Feed, Plan
from habitus.pipeline.spec import Registry

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


def queried(lake: Lake, jobs: Registry, name: str) -> Queried:
    """The table, ready for SQL. Only a view needs an engine for that."""
    table = lake.catalog[name]
    if name not in lake.catalog.views:
        return Queried(table, lake.store, lake.require(name).columns)
    return Queried(table, lake.store.holding(table, read(lake, jobs, name)), table.names)


def read(lake: Lake, jobs: Registry, name: str) -> DataFrame:
    """A stored table, or a view computed with the settings and selection of its job's last run."""
    if name not in lake.catalog.views:
        return lake.read(name)
    from habitus.pipeline.context import Context
    from habitus.pipeline.slicing import SlicedFeed

    command, run = lake.catalog.command_for(name), lake.last_run(str(lake.catalog.job_of(name)))
    if not run:
        raise HabitusError(f"The lake has no {name} yet; run `{command}` first.")
    if not run.fingerprint:
        raise HabitusError(f"`forget` has erased how {name} was made; run `{command}` again.")
    job = jobs[slice_of(run.job)[1]]
    own = json.loads(run.settings).get(job.name, {})
    settings = make_settings(jobs.sections, {f"{job.name}.{key}": own[key] for key in own})
    chosen_by = tables_to_choose_by(run.selection.where, jobs, lake.catalog[USERS.name])
    context = Context(settings, lake.memory())
    feed = Feed(Plan(jobs, settings, lake.has, chosen_by), lake.read, context, reused=False)
    feed = SlicedFeed(feed, run.selection) if run.selection else feed
    return job.viewed(feed.inputs(job), context)[slice_of(name)[1]]
