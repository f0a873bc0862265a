"""Check-ins and card taps for a batch of synthetic people."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.inputs import ENTRY, EXIT
from habitus.model.units import SECOND_US, midnight_us
from habitus.native import synth as city
from habitus.native.shared.chance import uniforms
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.shared.arrow import column_names, user_keys

FIRST_MONDAY = date(2024, 1, 1)
UTC_OFFSET_MINUTES = 60
VISITS = (
    "user_id string, time timestamp, offset int, location_id string, category string, lat "
    "double, lon double"
)
TAPS = (
    "card_id string, tap_time timestamp, offset int, station string, activity string, lat "
    "double, lon double, direction string"
)
USERS = "user_id string, ticket string, age int"

_WORKING_KINDS, _EXCEPTIONS = 2, 0.1
_CATEGORIES = ("Home", "Office", "Bar", "Restaurant", "Park", "Supermarket", "Train Station")
_STATIONS, _STATION_SIDE = 270, 17
SOUTH, WEST, HEIGHT, WIDTH = 48.0, 11.0, 0.27, 0.40  # Degrees: 30 km each way.
# Roughly the share of days on which a person is recorded. The second makes a card tap as often as
# on the London Underground.
_CHECK_IN_PRESENCE, _TAP_PRESENCE = 0.8, 0.455
_SECONDS_PER_BLOCK, _WALKING_BLOCKS, _SHORT_MOVES_PER_RIDE = 150, 2, 6


@dataclass(frozen=True)
class Population:
    """How many people, for how many days from FIRST_MONDAY."""

    users: int
    days: int
    seed: int


def numbered(prefix: str, numbers: Ints, digits: int) -> pa.Array:
    """Ids such as u0000042."""
    return pc.binary_join_element_wise(
        prefix, pc.utf8_lpad(pa.array(numbers).cast(pa.string()), digits, "0"), ""
    )


def when(seconds: Ints) -> list[pa.Array]:
    """The time and offset columns for local seconds from FIRST_MONDAY."""
    instant_us = midnight_us(FIRST_MONDAY) + (seconds - 60 * UTC_OFFSET_MINUTES) * SECOND_US
    offset = np.full(len(seconds), UTC_OFFSET_MINUTES, np.int32)
    return [pa.array(instant_us, pa.timestamp("us", "UTC")), pa.array(offset)]


def _position(block: Ints, place: Ints, side: int) -> list[Floats]:
    """A fixed spot in its block for each place."""
    north, east = block // side + place * 0.618034 % 1, block % side + place * 0.414214 % 1
    return [(SOUTH + HEIGHT * north / side).round(6), (WEST + WIDTH * east / side).round(6)]


def as_batch(columns: list[pa.Array | Floats], schema: str) -> pa.RecordBatch:
    """A batch of `columns`, named as in a schema such as VISITS."""
    return pa.record_batch(columns, column_names(schema))


def visits(people: pa.RecordBatch, population: Population) -> pa.RecordBatch:
    """Check-ins. The city has more places for more people."""
    ids = numbered("u", people["id"].to_numpy(), 7)
    side = max(int(np.sqrt(population.users / 4)), 40)
    keys = user_keys(ids, population.seed)
    person, second, block, activity = city.itineraries(
        keys, population.days, side, _CHECK_IN_PRESENCE
    ).T
    place = block * len(city.ACTIVITIES) + activity
    labels = [numbered("p", place, 6), pa.array(_CATEGORIES).take(activity)]
    rows = as_batch(
        [ids.take(person), *when(second), *labels, *_position(block, place, side)], VISITS
    )
    return rows.filter(second < population.days * 86_400)


def taps(people: pa.RecordBatch, population: Population) -> pa.RecordBatch:
    """A tap in and a tap out for each move that is not walked. Each station has one activity."""
    ids = numbered("c", people["id"].to_numpy(), 8)
    keys = user_keys(ids, population.seed)
    person, second, block, _ = city.itineraries(
        keys, population.days, _STATION_SIDE, _TAP_PRESENCE
    ).T
    station = np.where(block < _STATIONS, block, block - 2 * _STATION_SIDE)
    blocks = np.hypot(*np.diff(np.divmod(station, _STATION_SIDE)))
    rides = (blocks > _WALKING_BLOCKS) | ((blocks > 0) & (second[1:] % _SHORT_MOVES_PER_RIDE == 0))
    to = 1 + np.flatnonzero((np.diff(person) == 0) & rides)
    ride_s = 600 + (_SECONDS_PER_BLOCK * blocks[to - 1]).astype(int)
    ride_s = np.minimum(ride_s, second[to] - second[to - 1] - 60)
    second = np.column_stack([second[to] - ride_s, second[to]]).ravel()
    station = np.column_stack([station[to - 1], station[to]]).ravel()
    districts = pa.array(city.ACTIVITIES).take(
        np.array([0, 1, 0, 2, 0, 3, 1, 4, 0, 5, 6])[station % 11]
    )
    labels = [numbered("S", np.arange(_STATIONS), 3).take(station), districts]
    columns = [
        ids.take(np.repeat(person[to], 2)),
        *when(second),
        *labels,
        *_position(station, station, _STATION_SIDE),
        pa.array([ENTRY, EXIT]).take(np.arange(len(station)) % 2),
    ]
    return as_batch(columns, TAPS).filter(second < population.days * 86_400)


def users(people: pa.RecordBatch, population: Population) -> pa.RecordBatch:
    """Attributes of the people of `visits`: a ticket tied to their kind, and a random age."""
    ids = numbered("u", people["id"].to_numpy(), 7)
    keys = user_keys(ids, population.seed)
    kinds = np.array([city.kind_of(key) for key in keys])
    by_chance, age = uniforms(user_keys(ids, population.seed, 1), 2).T
    has_season_pass = (kinds < _WORKING_KINDS) ^ (by_chance < _EXCEPTIONS)
    ticket = pa.array(np.where(has_season_pass, "season", "single"))
    return as_batch([ids, ticket, pa.array((18 + 60 * age).astype(np.int32))], USERS)
