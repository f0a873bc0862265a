"""Recognises a file that was ingested before, so that a retry does not undo later corrections.

The table `ingested` holds digests of each file's rows. The digests of keys and values are built
from the sum and the exclusive or of the rows' hashes, so they do not depend on row order.
"""

from collections.abc import Mapping
from functools import reduce
from operator import xor
from typing import NamedTuple

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column
from pyspark.sql import functions as F

from habitus.ingest.options import Options
from habitus.ingest.read.reader import Input
from habitus.lake.lake import Lake
from habitus.model.digest import digest_of
from habitus.model.errors import HabitusError
from habitus.model.inputs import INGESTED

# The sum keeps the top bits of each hash, so that it cannot overflow.
_BITS_DROPPED = 32


class Entry(NamedTuple):
    """The three digests that the table `ingested` holds for a file.

    `content` covers the file as written. `row_keys` covers the keys of its records (such as user,
    time and place) and `row_values` their values, both as the options made them.
    """

    content: str
    row_keys: str
    row_values: str


def digest_parts(name: str) -> list[Column]:
    """The aggregates from which `entries` makes a digest of a column of hashes."""
    total = F.sum(F.shiftright(name, _BITS_DROPPED))
    return [total.alias(f"{name}_sum"), F.bit_xor(name).alias(f"{name}_xor")]


def _digests(groups: pd.DataFrame, name: str) -> dict[int, str]:
    """For each source, the sum and exclusive or of the hashes `name` over its groups, as text."""
    parts: dict[int, list[tuple[int, int]]] = {}
    for source, *part in groups[["source", f"{name}_sum", f"{name}_xor"]].itertuples(index=False):
        parts.setdefault(source, []).append((int(part[0]), int(part[1])))
    return {
        source: f"{sum(total for total, _ in own)} {reduce(xor, (bits for _, bits in own))}"
        for source, own in parts.items()
    }


def entries(read: Input, groups: pd.DataFrame, options: Options) -> dict[int, Entry]:
    """The entry of each source that has records, by source number. `groups` is `Tally.groups`."""
    content = read.census.contents()
    keys, values = _digests(groups, "row_keys"), _digests(groups, "row_values")

    def entry(source: int) -> Entry:
        # Two people's files may hold the same lines, and `--keep` may pick other rows of a file.
        user = (
            options.as_stored(str(read.sources[source].user))
            if options.user_from_filename
            else None
        )
        texts = (
            f"{content[source]} {user} {sorted(options.keep.items())}",
            keys[source],
            values[source],
        )
        return Entry(*(digest_of([text.encode()]) for text in texts))

    return {source: entry(source) for source in keys}


def created_key(kind: str) -> str:
    """The key in the lake's memory for the number of the run that created this input table."""
    return f"{kind}_begun"


def ingested_before(lake: Lake, kind: str, read: Input, new: Mapping[int, Entry]) -> dict[int, int]:
    """For each source whose entry is already stored, the number of the last run that stored it.

    Raises if a file's content is known but its records now have other keys, because those records
    would be stored twice.
    """
    if not (lake.has(kind) and lake.has(INGESTED.name)):
        return {}
    since = int(lake.memory().get(created_key(kind), 0))
    sql = f"SELECT * FROM {{table}} WHERE kind = '{kind}' AND run >= {since} ORDER BY run"
    stored = lake.store.query(INGESTED.name, sql)
    contents = pa.array([entry.content for entry in new.values()], pa.string())
    stored = stored.filter(pc.is_in(stored["content"], contents))
    runs = {Entry(*(row[name] for name in Entry._fields)): row["run"] for row in stored.to_pylist()}
    known_contents, known_keys = {entry.content for entry in runs}, {entry[:2] for entry in runs}
    for source, entry in new.items():
        if entry.content in known_contents and entry[:2] not in known_keys:
            raise HabitusError(
                f"{read.sources[source].path} was ingested before under options that gave its rows "
                "other users, times or places, so they would be stored twice; give the same "
                "options, or swap the stored rows with --replace --since DATE --until DATE."
            )
    return {source: runs[entry] for source, entry in new.items() if entry in runs}


def as_rows(kind: str, run_number: int, new: Mapping[int, Entry]) -> pd.DataFrame:
    """Rows for the table `ingested`."""
    return pd.DataFrame(sorted(set(new.values()))).assign(kind=kind, run=run_number)
