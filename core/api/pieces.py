"""Cuts a table in memory into pieces of whole users, which the cores work on side by side.

Pieces are kept small, so that the arrays computed from one fit in the processor's cache.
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

# A table under _SHARED_FROM_ROWS rows stays on one core. Larger ones are cut into pieces of about
# _PIECE_ROWS rows or fewer. _MAX_PIECES lets a piece's number fit in a byte.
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
    """Dictionary-encode a text column: each core encodes a part, and the parts are then unified."""
    size = max(-(-len(texts) // cores()), _SHARED_FROM_ROWS)

    def encoded(start: int) -> pa.DictionaryArray:
        part = whole(pc.dictionary_encode(texts[start : start + size]))
        labels = part.dictionary.cast(without_views(part.dictionary.type))
        return pa.DictionaryArray.from_arrays(part.indices, labels, safe=False)

    return whole(pa.chunked_array(on_all_cores(encoded, range(0, len(texts) or 1, size))))


def _is_text(kind: pa.DataType) -> bool:
    return without_views(kind) in (pa.string(), pa.large_string())


def each_piece[Result](rows: pa.Table, work: Callable[[pa.Table], Result]) -> list[Result]:
    """Call `work` in parallel on pieces of `rows`, and return its results.

    All the rows of a user are in one piece, and text columns are dictionary-encoded.
    """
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
