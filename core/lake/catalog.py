"""Every table that a lake can hold."""

from collections.abc import Iterator, Mapping

from habitus.lake.runs import RUNS
from habitus.model.errors import unknown
from habitus.model.findings import FINDINGS
from habitus.model.inputs import INGESTED, INPUTS, REJECTS
from habitus.model.schema import Table


class Catalog(Mapping[str, Table]):
    """The lake's own tables and the jobs' results, by name."""

    def __init__(self, results: Mapping[str, tuple[Table, ...]]) -> None:
        """`results` has each job's tables, by the job's name."""
        self.results = results
        own = *INPUTS.values(), REJECTS, INGESTED, RUNS, FINDINGS
        written = (table for tables in results.values() for table in tables)
        self._tables = {table.name: table for table in (*own, *written)}

    def __getitem__(self, name: str) -> Table:
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def named(self, name: str) -> Table:
        """The table that a user has named."""
        if name not in self:
            raise unknown("table", name, self)
        return self[name]

    def job_of(self, name: str) -> str | None:
        """The job that writes a table."""
        return next((job for job, tables in self.results.items() if self[name] in tables), None)

    def command_for(self, name: str) -> str:
        """The command that makes a table."""
        if name == FINDINGS.name:
            return "habitus run"
        return f"habitus {self.job_of(name) or 'ingest'}" + (f" {name}" if name in INPUTS else "")
