"""The `runs` table: what each command did. A command takes effect when its row is committed."""

import json
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime

from habitus import __version__
from habitus.model.findings import Finding
from habitus.model.schema import Column, People, Table
from habitus.model.selection import Selection

FORMAT_VERSION = 2
# The `job` of the runs that erase people, and that delete a slice.
FORGET, DROP = "forget", "drop"
# How long `vacuum` leaves old versions by default, for readers and writers still at work.
KEEP_HOURS = 24
# The key in `Run.remembered` for the start of the first UTC day for which an ingest added rows, in
# microseconds since 1970.
FIRST_INSTANT = "first_us"

RUNS = Table(
    "runs",
    "One row for each command that has happened",
    (
        Column("run_id", "string", "Also in the userMetadata of each commit that the run made"),
        Column(
            "job",
            "string",
            "The job, as `NAME.job` in a slice; or `ingest`, `forget`, `lift` or `drop`",
        ),
        Column("finished", "timestamp", "When it finished"),
        Column("duration_s", "double", "How long it took"),
        Column("settings", "string", "Its settings or options, as JSON"),
        Column(
            "versions_read", "map<string,bigint>", "The Delta version of each table that it read"
        ),
        Column("versions_written", "map<string,bigint>", "The version of each table that it wrote"),
        Column(
            "row_counts", "map<string,bigint>", "The rows of each table; for ingest, its counts"
        ),
        Column("remembered", "map<string,string>", "Choices that later runs keep to"),
        Column("summary", "array<string>", "What it found"),
        Column("fingerprint", "string", "A digest of its inputs, settings and code"),
        Column("habitus_version", "string", "The version of habitus"),
        Column("format_version", "int", "The format of the lake"),
        Column("number", "bigint", "Its place among the lake's runs, from 1"),
        Column("changes", "map<string,string>", "How its rows join each table that it wrote"),
    ),
    ("finished",),
    People(labels=("settings", "summary")),
)


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass
class Run:
    """A row of `runs`, filled in as the run goes. Until it is recorded, `finished` is its start."""

    job: str
    settings: str
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    finished: datetime = field(default_factory=_now)
    duration_s: float = 0.0
    versions_read: dict[str, int] = field(default_factory=dict)
    versions_written: dict[str, int] = field(default_factory=dict)
    row_counts: dict[str, int] = field(default_factory=dict)
    remembered: dict[str, str] = field(default_factory=dict)
    summary: list[str] = field(default_factory=list)
    fingerprint: str = ""
    habitus_version: str = __version__
    format_version: int = FORMAT_VERSION
    number: int = 0
    changes: dict[str, str] = field(default_factory=dict)
    # Lines that are printed with the summary and never stored, as they may be about one person.
    private_notes: list[str] = field(default_factory=list)
    # A job's rows of `findings`. Their sentences open the summary.
    findings: list[Finding] = field(default_factory=list)
    # Whether an identical run had already been done, so that this one was skipped.
    unchanged: bool = False

    def finish(self) -> None:
        started, self.finished = self.finished, _now()
        self.duration_s = round((self.finished - started).total_seconds(), 3)

    def as_row(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in RUNS.names}

    @property
    def selection(self) -> Selection:
        """The people and the days that a job was limited to."""
        return Selection.of_settings(json.loads(self.settings))

    @property
    def notes(self) -> list[str]:
        """The run's messages other than its findings, including the private ones."""
        return self.summary[len(self.findings) :] + self.private_notes

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        from habitus.model.display import findings_html

        return findings_html(self.findings, self.notes)
