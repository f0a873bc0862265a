"""The tables that ingest writes and that every analysis starts from."""

from collections.abc import Mapping
from dataclasses import replace

from habitus.model.schema import BY_USER, NOBODY, USER_ID, Column, People, Table
from habitus.model.units import HOUR_US

# An entry tap and the user's next tap form a trip if that tap is an exit within this time.
MAX_TRIP_US = 4 * HOUR_US
ENTRY, EXIT = "entry", "exit"
# A visit's direction as a number; 0 is none. At one instant and place, the exit comes first.
DIRECTION_NUMBERS = {EXIT: 1, ENTRY: 2}

_TIME = Column("time", "timestamp", "The instant at which it began")
_END_TIME = Column("end_time", "timestamp", "The instant at which it ended, if known")
_OFFSET = Column("utc_offset_s", "int", "Seconds to add to the instant to get the local clock")

VISITS = Table(
    "visits",
    "One row for each visit, scan or GPS fix, as it was given",
    (
        USER_ID,
        _TIME,
        _END_TIME,
        _OFFSET,
        Column("location_id", "string", "The place; null where only coordinates were given"),
        Column("category", "string", "The kind of place, as it was given"),
        Column("activity", "string", "The activity, given or typed from the category"),
        Column("lat", "double", "Latitude in degrees"),
        Column("lon", "double", "Longitude in degrees"),
        Column("direction", "string", "`entry` or `exit`, for a fare tap or an end of a journey"),
    ),
    ("user_id", "time", "location_id"),
    People(named_in=("user_id",), labels=("location_id", "category", "activity", "lat", "lon")),
    positions=("",),
)

ENCOUNTERS = Table(
    "encounters",
    "One row for each contact between two users",
    (
        Column("user_a", "string", "The user whose id sorts first"),
        Column("user_b", "string", "The other user"),
        _TIME,
        Column("end_time", "timestamp", "The instant at which it ended; `time` for a point event"),
        _OFFSET,
    ),
    ("user_a", "user_b", "time", "end_time"),
    People(named_in=("user_a", "user_b")),
)

USAGE = Table(
    "usage",
    "One row for each user, instant, service and scene",
    (
        USER_ID,
        _TIME,
        _OFFSET,
        Column("service", "string", "What was used"),
        Column("scene", "string", "The kind of place where it was used"),
        Column("count", "bigint", "How many records the row stands for"),
        Column("cohort", "string", "The group within which the user is compared"),
        Column(
            "parts", "array<bigint>", "The counts of the input rows, where several were added up"
        ),
    ),
    ("user_id", "time", "service", "scene"),
    People(named_in=("user_id",), labels=("service", "scene", "cohort")),
)

REJECTS = Table(
    "rejects",
    "The input rows that could not be used",
    (
        Column("kind", "string", "The table that the row was meant for"),
        Column("source", "string", "The file that it came from"),
        Column("raw", "string", "Its mapped fields as JSON, with its line if that does not split"),
        Column("reason", "string", "What is wrong with it"),
    ),
    ("kind", "source", "reason", "raw"),
    People(named_in=("raw", "source"), labels=("raw", "source")),
)

INGESTED = Table(
    "ingested",
    "Digests of each file that was ingested, by which the same file is known again",
    (
        Column("kind", "string", "The table that it was ingested into"),
        Column("run", "bigint", "The number of that run"),
        Column("content", "string", "A digest of its rows as they were written"),
        Column("row_keys", "string", "A digest of the keys that the options gave those rows"),
        Column("row_values", "string", "A digest of all the values that the options gave them"),
    ),
    ("run", "content"),
    NOBODY,
)

USERS = Table(
    "users",
    "One row for each person, with a further column for each of their attributes",
    (USER_ID,),
    ("user_id",),
    BY_USER,
)
# The key in `Run.remembered` whose value is the name and type of each attribute, as JSON.
ATTRIBUTES = "attributes"

# The key in `Run.remembered` that marks an ingest of synthetic rows, and the name of the marker
# file that `habitus synth` leaves in its output folder.
SYNTHETIC, SYNTHETIC_MARK = "synthetic", "_SYNTHETIC"

# The inputs whose rows have a time.
EVENTS = {table.name: table for table in (VISITS, ENCOUNTERS, USAGE)}
INPUTS = EVENTS | {USERS.name: USERS}


def with_attributes(types: Mapping[str, str]) -> Table:
    """The declaration of `users` with a column for each attribute, given as name and Spark type."""
    columns = (Column(name, kind, "An attribute") for name, kind in types.items())
    people = replace(USERS.people, labels=tuple(types))
    return replace(USERS, columns=(USER_ID, *columns), people=people)
