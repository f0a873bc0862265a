"""What a whole analysis returns."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from pyspark.sql import DataFrame

from habitus.jobs.registry import JOBS
from habitus.lake.findings import as_frame
from habitus.model.display import findings_html, table_html
from habitus.model.errors import unknown
from habitus.model.findings import FINDINGS
from habitus.pipeline.context import Context


class Results(Mapping[str, Any]):
    """A job's tables and its `findings` by name, as keys and as attributes.

    Each is of the kind of table that the job was given, and is computed when it is first used.
    """

    def __init__(
        self,
        job: str,
        tables: dict[str, DataFrame],
        context: Context,
        convert: Callable[[DataFrame], Any],
    ) -> None:
        self._findings, self._context = JOBS[job].findings(tables, context), context
        spark = next(iter(tables.values())).sparkSession
        self._frames = tables | {FINDINGS.name: as_frame(spark, self._findings)}
        self._convert, self._converted = convert, dict[str, Any]()

    def __getitem__(self, name: str) -> Any:
        if name not in self._converted:
            self._converted[name] = self._convert(self._frames[name])
        return self._converted[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __contains__(self, name: object) -> bool:
        return name in self._frames

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self:
            raise AttributeError(str(unknown("table", name, vars(self).get("_frames", ()))))
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self, "summary", "unpersist"]

    def __repr__(self) -> str:
        return "\n".join([*self.summary(), f"Tables: {', '.join(self)}."])

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        tables = ((name, JOBS.catalog[name].comment) for name in self)
        notes = self.summary()[len(self._findings) :]
        return findings_html(self._findings, notes) + table_html(("table", "what it holds"), tables)

    def summary(self) -> list[str]:
        """What the command would print: the findings, and why any table is empty."""
        said = (finding.text for finding in self._findings)
        return [*said, *self._context.notes, *self._context.private_notes]

    def unpersist(self) -> None:
        """Free the cached intermediate results that the tables share. The tables stay usable."""
        self._context.release()
