"""Counts and names day shapes: the directed graphs of one day's moves between places."""

from string import ascii_uppercase
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.units import HOUR_US
from habitus.native.movement.shapes import LARGE, MAX_PLACES, canonical, day_graphs
from habitus.native.shared.arrays import tally
from habitus.native.shared.jit import Ints
from habitus.udfs.movement.moves import Moves
from habitus.udfs.shared.arrow import encode, flat, numbers

if TYPE_CHECKING:
    from habitus.jobs.movement.spec import MovementSettings


def count_shapes(moves: Moves, day_start_hour: float) -> Ints:
    """A row for each shape: its `canonical` graph, its number of days and its number of users."""
    start_us = round(day_start_hour * HOUR_US)
    clocks = moves.arrival_clock_us, moves.departure_clock_us
    graphs, bounds = day_graphs(flat(moves.users["place"]), *clocks, moves.bounds, start_us)
    code, distinct = encode(pc.dictionary_encode(graphs))
    return tally(canonical(numbers(distinct))[code], bounds)


def shape_counts(
    users: pa.RecordBatch, settings: MovementSettings, day_start_hour: float
) -> pa.RecordBatch:
    counts = count_shapes(Moves(users, settings), day_start_hour)
    return pa.record_batch([*counts.T], ["graph", "days", "users"])


def describe_shapes(counts: pa.RecordBatch) -> pa.RecordBatch:
    """The `day_shapes` table, from the columns graph, days and users."""
    names = [a + b for a in ascii_uppercase[:MAX_PLACES] for b in ascii_uppercase[:MAX_PLACES]]
    graphs = numbers(counts["graph"])
    has_edge, is_large = graphs[:, None] >> np.arange(len(names)) & 1 > 0, graphs == LARGE
    shapes = [
        f"over {MAX_PLACES} places" if large else ",".join(np.compress(own, names)) or "A"
        for own, large in zip(has_edge, is_large, strict=True)
    ]
    matrix = has_edge.reshape(-1, MAX_PLACES, MAX_PLACES)
    places = np.maximum((matrix.any(axis=1) | matrix.any(axis=2)).sum(axis=1), 1)
    return pa.record_batch(
        {
            "shape": pa.array(shapes, pa.string()),
            "places": np.where(is_large, MAX_PLACES + 1, places).astype(np.int32),
            "edges": pa.array(has_edge.sum(axis=1, dtype=np.int32), mask=is_large),
            "days": counts["days"],
            "users": counts["users"],
        }
    )
