"""Every table that a lake can hold."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import product

from habitus.lake.runs import RUNS
from habitus.model.errors import unknown
from habitus.model.findings import FINDINGS
from habitus.model.inputs import EVENTS, INGESTED, INPUTS, REJECTS, with_attributes
from habitus.model.schema import Table
from habitus.model.selection import in_slice, slice_of


class Catalog(Mapping[str, Table]):
    """The lake's own tables and the jobs' results, by name.

    Each slice has its own results and findings, with names such as `students.motifs`. Views (tables
    that are computed on request) can be looked up too, but iteration skips them.
    """

    def __init__(
        self,
        jobs: Mapping[str, tuple[Table, ...]],
        job_views: Mapping[str, tuple[Table, ...]],
        slices: Iterable[str] = (),
        attributes: Mapping[str, str] | None = None,
    ) -> None:
        """`jobs` and `job_views` map each job's name to its stored tables and to its views.

        `attributes` maps each attribute column of `users` to its type.
        """
        self.jobs, self.job_views, self.slices = jobs, job_views, list(slices)
        scopes = None, *self.slices
        # Like `jobs`, but also with each job in each slice, such as `students.motifs`.
        self.results = {
            in_slice(scope, job): tuple(_renamed(table, scope) for table in tables)
            for scope in scopes
            for job, tables in jobs.items()
        }
        own = *EVENTS.values(), with_attributes(attributes or {}), REJECTS, INGESTED, RUNS
        findings = (_renamed(FINDINGS, scope) for scope in scopes)
        written = (table for tables in self.results.values() for table in tables)
        self._tables = {table.name: table for table in (*own, *findings, *written)}
        self._writers = {table.name: job for job, own in self.results.items() for table in own}
        self.views: dict[str, Table] = {}
        for scope, (job, views) in product(scopes, job_views.items()):
            for view in (_renamed(view, scope) for view in views):
                self.views[view.name], self._writers[view.name] = view, in_slice(scope, job)

    def __getitem__(self, name: str) -> Table:
        return self.views.get(name) or self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)

    def named(self, name: str, scope: str | None = None) -> Table:
        """The table that a user has named, in the slice `scope`. An unknown name is an error."""
        self.require_slice(scope)
        if in_slice(scope, name) not in self:
            raise unknown(f"table{' of a slice called' * bool(scope)}", name, self.names_in(scope))
        return self[in_slice(scope, name)]

    def names_in(self, scope: str | None) -> list[str]:
        """The tables and views of a slice, without its prefix; for None, those outside slices."""
        return [name for own, name in map(slice_of, [*self, *self.views]) if own == scope]

    def require_slice(self, scope: str | None) -> None:
        if scope and not self.slices:
            raise unknown("slice", scope, [], "`habitus run --as NAME` makes one")
        if scope and scope not in self.slices:
            raise unknown("slice", scope, self.slices)

    def job_of(self, name: str) -> str | None:
        """The job that writes a table, such as `students.motifs`; None if no one job does."""
        return self._writers.get(name)

    def command_for(self, name: str) -> str:
        """The command that makes a table."""
        scope, own = slice_of(name)
        job = "run" if own == FINDINGS.name else self.job_of(own) or "ingest"
        return f"habitus {job}" + f" {name}" * (name in INPUTS) + f" --as {scope}" * bool(scope)


def _renamed(table: Table, scope: str | None) -> Table:
    return replace(table, name=in_slice(scope, table.name)) if scope else table
