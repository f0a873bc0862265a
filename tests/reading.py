"""Reads the bytes of a file as ingest does, with no engine."""

import io
from functools import partial
from unittest.mock import patch

import pyarrow as pa

from habitus.ingest.options import make_options
from habitus.ingest.read.decoding import NOTICE, Decoder, Piece
from habitus.ingest.read.formats import base
from habitus.ingest.read.sources import within_file
from habitus.ingest.records.prepare import matcher_for
from habitus.model.errors import HabitusError


class InMemory:
    is_remote = False

    def __init__(self, data):
        self.data = data

    def open(self, path):
        return io.BufferedReader(io.BytesIO(self.data))


def cells_of(data, block_size=10**6, kind="visits", **options):
    """The records as they leave read/. Text is read `block_size` characters at a time."""
    options, store = make_options(kind, **options), InMemory(data)
    found = within_file(store, "/", matcher_for(kind, options), options, "f.csv")
    if not found.sources:
        return []
    sources = dict(enumerate(found.sources))
    fields = frozenset(field for source in found.sources for field in source.match.fields)
    decoder = Decoder(sources, options, fields)
    with patch.object(base, "BLOCK_CHARACTERS", block_size):
        batches = decoder.records(partial(decoder.cells_of_file, Piece(tuple(sources)), store.open))
        rows = pa.Table.from_batches(batches).to_pylist()
    if refusal := next(
        (row[NOTICE] for row in rows if '"refusal": "' in (row[NOTICE] or "")), None
    ):
        raise HabitusError(refusal)
    return [row for row in rows if not row[NOTICE]]
