"""Every table that a lake can hold."""

from habitus.errors import unknown
from habitus.inputs import INPUTS, REJECTS
from habitus.jobs.registry import JOBS
from habitus.lake.runs import RUNS
from habitus.schema import Table

_RESULTS = (table for job in JOBS.values() for table in job.writes)
TABLES = {table.name: table for table in (*INPUTS.values(), REJECTS, RUNS, *_RESULTS)}


def table_named(name: str) -> Table:
    if name not in TABLES:
        raise unknown("table", name, TABLES)
    return TABLES[name]
