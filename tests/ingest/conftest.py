import gzip
import json
import shlex
from datetime import timedelta

import pytest

from habitus.engine.choice import engine_of
from habitus.ingest import raw
from habitus.ingest.options import make_options
from habitus.ingest.read.frames import is_table
from habitus.ingest.records.prepare import prepare
from habitus.pipeline.context import Context


@pytest.fixture
def write(tmp_path):
    def write(content, name="rows.csv"):
        path = tmp_path / "in" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content.encode() if isinstance(content, str) else content
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


@pytest.fixture
def ingest(cli, lake, write, tmp_path):
    """Runs `habitus ingest` on a text or a path; gives what it printed, with the stored `rows`."""

    class Printed(str):
        @property
        def rows(self):
            stored = Rows(
                sorted(
                    lake.table(self.kind).toArrow().to_pylist(),
                    key=lambda row: (row["time"], repr(row)),
                )
            )
            for row in stored:
                row["local"] = local_clock(row)
                end = row.get("end_time")
                row["seconds"] = end and (end - row["time"]).total_seconds()
            return stored

    def ingest(source, options="", kind="visits", code=0):
        path = write(source) if isinstance(source, str | bytes) else source
        printed = Printed(
            cli("ingest", kind, path, "--lake", lake.root, *shlex.split(options), code=code)
        )
        printed.kind = kind
        return printed

    return ingest


def local_clock(row):
    clock = row["time"] + timedelta(seconds=row["utc_offset_s"])
    return clock.replace(tzinfo=None).isoformat(" ").removesuffix(":00")


class Rows(list):
    def __getitem__(self, key):
        """A name gives that column."""
        return [row[key] for row in self] if isinstance(key, str) else super().__getitem__(key)


@pytest.fixture
def read(spark, write):
    """The records of a text, a path or a DataFrame, before any is written; `local` is its clock."""

    def read(source, kind="visits", *, in_order=True, **options):
        source = write(source) if isinstance(source, str | bytes) else source
        source = source if is_table(source) or isinstance(source, list) else [str(source)]
        with Context() as context:
            arguments = engine_of(spark), kind, source, make_options(kind, **options), context
            records = prepare(*arguments, in_order=in_order).rows
            table = records.toArrow()
        table = table.sort_by([(name, "ascending") for name in ("is_exit", "source", "position")])
        rows = Rows(table.to_pylist())
        for row in rows:
            row["raw"] = json.dumps(raw.as_texts(row["raw"]), separators=(",", ":"))
            row["local"] = None if row["reason"] else local_clock(row)
        rows.notes = context.private_notes + context.notes
        return rows

    return read
