"""The `mobility` table: each user's home, work and classic measures."""

from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.native.movement import measures
from habitus.native.shared import sphere
from habitus.native.shared.arrays import order_within
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.movement.anchors import anchor_columns, find_homes, find_workplaces
from habitus.udfs.movement.moves import Moves
from habitus.udfs.shared.arrow import as_lists, bounds_of, nullable, owners, shared_codes
from habitus.udfs.trajectories.unpacking import coordinates

if TYPE_CHECKING:
    from habitus.jobs.movement.spec import MovementSettings


def places_by_rank(moves: Moves) -> Ints:
    """Each user's places, from the commonest down. Ties go to the place visited first."""
    return order_within(owners(moves.place_bounds), -moves.place_visits, len(moves.users))[0]


def _points_of(places: Ints, place_points: Floats) -> Floats:
    return np.where(places[:, None] < 0, np.nan, place_points[places])


def mobility(users: pa.RecordBatch, settings: MovementSettings) -> pa.RecordBatch:
    """A row of `mobility` for each user. Distances are null for a user with no coordinates."""
    moves = Moves(users, settings)
    home, points = find_homes(moves), sphere.unit_vectors(*moves.place_coordinates)
    work, home_points = find_workplaces(moves, home), _points_of(home.place, points)
    radius = sphere.radius_of_gyration_m(*moves.coordinates, moves.bounds)
    k_radius = measures.k_radius_m(
        points,
        moves.place_visits,
        places_by_rank(moves),
        moves.place_bounds,
        moves.settings.k_places,
    )
    distance, longest = measures.totals_and_greatest(*measures.jumps_m(moves.points, moves.bounds))
    from_home = sphere.distances_m(moves.points, home_points.repeat(np.diff(moves.bounds), axis=0))
    farthest = measures.totals_and_greatest(from_home, moves.bounds)[1]
    # With no more than k places, the two radii are the same whatever the person does.
    has_choice = (np.diff(moves.place_bounds) > moves.settings.k_places) & (radius > 0)
    columns = {
        "user_id": moves.users["user_id"],
        **anchor_columns(moves, "home", home),
        **anchor_columns(moves, "work", work),
        "commute_m": nullable(sphere.distances_m(home_points, _points_of(work.place, points))),
        "radius_of_gyration_m": nullable(radius),
        "k_radius_m": nullable(k_radius),
        "returner": pa.array(2 * k_radius >= radius, mask=~has_choice),
        "distance_m": nullable(np.where(np.isnan(radius), np.nan, distance)),
        "longest_jump_m": nullable(np.where(np.isnan(radius), np.nan, longest)),
        "farthest_from_home_m": nullable(np.where(np.isnan(home_points[:, 0]), np.nan, farthest)),
        "trips": pa.array(np.diff(moves.trips.bounds)),
    }
    return pa.record_batch(columns)


def jumps(user_ids: pa.Array, lat: Floats, lon: Floats, bounds: Ints) -> pa.RecordBatch:
    """Each user's list `jumps_m`, from the coordinates of their visits."""
    lengths = as_lists(*measures.jumps_m(sphere.unit_vectors(lat, lon), bounds))
    return pa.record_batch({"user_id": user_ids, "jumps_m": lengths})


def jumps_of_trajectories(users: pa.RecordBatch) -> pa.RecordBatch:
    lat, lon = coordinates(users, shared_codes(users, "place", "place_ids"))
    return jumps(users["user_id"], lat, lon, bounds_of(users["place"]))
