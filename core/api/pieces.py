"""Cuts a table in memory into pieces of whole users, which the cores work on side by side.

A piece is small enough for the processor's cache to hold what is made of it.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.engine.delta.types import without_views
from habitus.engine.machine import cores
from habitus.native.shared.arrays import is_sorted
from habitus.udfs.shared.arrow import encode, numbers, whole

_SHARED_FROM_ROWS, _PIECE_ROWS, _MAX_PIECES = 2**17, 2**19, 128


def on_all_cores[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item]
) -> list[Result]:
    listed = list(items)
    if len(listed) < 2:
        return list(map(work, listed))
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, listed))


def _coded(texts: pa.ChunkedArray) -> pa.DictionaryArray:
    """Each core encodes a part, and their dictionaries are then joined."""
    size = max(-(-len(texts) // cores()), _SHARED_FROM_ROWS)

    def encoded(start: int) -> pa.DictionaryArray:
        part = whole(pc.dictionary_encode(texts[start : start + size]))
        labels = part.dictionary.cast(without_views(part.dictionary.type))
        return pa.DictionaryArray.from_arrays(part.indices, labels, safe=False)

    return whole(pa.chunked_array(on_all_cores(encoded, range(0, len(texts) or 1, size))))


def _is_text(kind: pa.DataType) -> bool:
    return without_views(kind) in (pa.string(), pa.large_string())


def each_piece[Result](rows: pa.Table, work: Callable[[pa.Table], Result]) -> list[Result]:
    """Call `work` on pieces that each hold all the rows of their users, with texts encoded."""
    columns = {
        name: _coded(rows[name]) if _is_text(rows[name].type) else whole(rows[name])
        for name in rows.column_names
    }
    rows, users = pa.table(columns), columns["user_id"]
    if len(rows) < _SHARED_FROM_ROWS or users.null_count:
        return [work(rows)]
    pieces = min(-(-len(rows) // (_PIECE_ROWS * cores())) * cores(), _MAX_PIECES)
    if pa.types.is_signed_integer(users.type) and is_sorted(ids := numbers(users)):
        cuts = np.unique([*np.searchsorted(ids, ids[:: -(-len(ids) // pieces)]), len(ids)])
        return on_all_cores(lambda ends: work(rows[ends[0] : ends[1]]), pairwise(cuts))

    code, labels = encode(users)
    others, size = rows.drop_columns("user_id"), -(-len(labels) // pieces)
    piece_of = (code // size).astype(np.uint8)

    def gathered(piece: int) -> Result:
        own, first = np.flatnonzero(piece_of == piece), piece * size
        ids = pa.DictionaryArray.from_arrays(code[own] - first, labels[first:][:size], safe=False)
        return work(pc.take(others, own, boundscheck=False).append_column("user_id", ids))

    return on_all_cores(gathered, range(-(-len(labels) // size)))
