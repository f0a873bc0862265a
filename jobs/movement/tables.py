"""The tables of the movement job. An area is a shared place, an H3 cell or a zone."""

from habitus.jobs.trajectories.tables import RADIUS
from habitus.model.schema import COUNTS_USERS, USER_ID, Column, People, Table


def _position(prefix: str, of: str) -> tuple[Column, Column]:
    return (
        Column(f"{prefix}lat", "double", f"Latitude of {of}"),
        Column(f"{prefix}lon", "double", f"Longitude of {of}"),
    )


_OFFSET = Column("utc_offset_s", "int", "Seconds to add to an instant to get the local clock")
_AREA = Column("location_id", "string", "The place, the H3 cell or the zone")
_SLOT = Column("slot", "int", "The local hour of the week, from Monday 00:00")
_PAIR = (
    Column("origin", "string", "Where the trips start"),
    Column("destination", "string", "Where they end"),
)
_TRIPS = (
    Column("trips", "bigint", "Number of trips"),
    Column("users", "bigint", "Users who made one"),
)
_ENDS = (*_position("origin_", "the origin"), *_position("destination_", "the destination"))
_PAIR_LABELS = tuple(column.name for column in (*_PAIR, *_ENDS))
_LINE = ("origin_", "destination_")

STAYS = Table(
    "stays",
    "One row for each visit. An exit and the next entry at the same place are one stay",
    (
        USER_ID,
        Column("time", "timestamp", "The instant at which it began"),
        Column("end_time", "timestamp", "The instant at which it ended, if known"),
        _OFFSET,
        Column("location_id", "string", "The place"),
        Column("activity", "string", "As given; or Home, Work or Other if the user has none"),
        *_position("", "the stay"),
    ),
    ("user_id", "time", "location_id"),
    People(named_in=("user_id",), labels=("location_id", "activity", "lat", "lon")),
    positions=("",),
)
TRIPS = Table(
    "trips",
    "One row for each trip between two of a user's places",
    (
        USER_ID,
        Column("origin", "string", "The place that was left"),
        Column("destination", "string", "The place that was reached"),
        Column("departure", "timestamp", "The entry, or the end of the first visit, or its start"),
        Column("arrival", "timestamp", "The exit, or the start of the second visit"),
        _OFFSET,
        Column("distance_m", "double", "The great-circle distance"),
        *_ENDS,
    ),
    ("user_id", "departure", "arrival", "origin"),
    People(named_in=("user_id",), labels=_PAIR_LABELS),
    positions=_LINE,
)
MOBILITY = Table(
    "mobility",
    "One row a user: their home, their workplace, and how far they go",
    (
        USER_ID,
        Column("home", "string", "The place of the most nights, or of a card's first entries"),
        Column("home_days", "int", "The nights or days that make it home"),
        *_position("home_", "home"),
        Column("work", "string", "The other place of the most weekdays at working hours"),
        Column("work_days", "int", "The weekdays that make it the workplace"),
        *_position("work_", "the workplace"),
        Column("commute_m", "double", "The distance from home to work"),
        RADIUS,
        Column("k_radius_m", "double", "The same for the visits to the k commonest places"),
        Column("returner", "boolean", "Whether that is half the radius; null with only k places"),
        Column("distance_m", "double", "The sum of the jumps between successive visits"),
        Column("longest_jump_m", "double", "The longest of those jumps"),
        Column("farthest_from_home_m", "double", "The distance of the farthest visit from home"),
        Column("trips", "int", "Number of trips"),
    ),
    ("user_id",),
    People(
        named_in=("user_id",),
        labels=("home", "work", "home_lat", "home_lon", "work_lat", "work_lon"),
    ),
    positions=("home_",),
)
PLACES = Table(
    "places",
    "One row for each place that people share, or else for each H3 cell or zone",
    (
        _AREA,
        Column("category", "string", "The place's category, or else its activity"),
        *_position("", "the place, or of the middle of the cell or zone"),
        Column("visits", "bigint", "Number of visits. Each fare tap is one"),
        Column("users", "bigint", "Users with a visit"),
        Column("user_entropy", "double", "Entropy in bits of whose the visits are"),
        Column("median_stay_minutes", "double", "The median of the stays that have an end"),
    ),
    ("-visits", "location_id"),
    People(labels=("location_id", "category", "lat", "lon"), counted_in="users"),
    positions=("",),
)
PLACE_HOURS = Table(
    "place_hours",
    "Arrivals at each of `places` in each hour of the week that has any",
    (
        _AREA,
        _SLOT,
        Column("arrivals", "bigint", "Visits that begin in it. Of fare taps, the exits"),
        Column("users", "bigint", "Users who arrived in it"),
    ),
    ("location_id", "slot"),
    People(labels=("location_id",), counted_in="users"),
)
FLOWS = Table(
    "flows",
    "The trips between each two of `places` that have any",
    (*_PAIR, *_TRIPS, *_ENDS),
    ("-trips", "origin", "destination"),
    People(labels=_PAIR_LABELS, counted_in="users"),
    positions=_LINE,
)
FLOW_TIMES = Table(
    "flow_times",
    "The trips of `flows`, by kind of day and hour of departure",
    (
        *_PAIR,
        Column("days", "string", "`weekdays` or `weekends`"),
        Column("from_hour", "int", "The hour at which the band starts"),
        Column("to_hour", "int", "The hour at which the next band starts"),
        *_TRIPS,
        *_ENDS,
    ),
    ("-trips", "origin", "destination", "days", "from_hour"),
    People(labels=_PAIR_LABELS, counted_in="users"),
    positions=_LINE,
)
TRIP_HOURS = Table(
    "trip_hours", "All trips by their hour of departure", (_SLOT, *_TRIPS), ("slot",), COUNTS_USERS
)
HOME_AREAS = Table(
    "home_areas",
    "How many people live or work in each zone, H3 cell or station",
    (
        Column("role", "string", "`home` or `work`"),
        _AREA,
        *_position("", "its middle"),
        Column("users", "bigint", "Users whose home or workplace is there"),
    ),
    ("role", "-users", "location_id"),
    People(labels=("location_id", "lat", "lon"), counted_in="users"),
    positions=("",),
)
PRIVATE_HOMES = Table(
    "private_homes",
    "The residences that are someone's home. While few live in one, it is never shared",
    (
        Column("location_id", "string", "The place"),
        Column("residents", "bigint", "Users whose home it is"),
    ),
    ("location_id",),
    People(labels=("location_id",), counted_in="residents", hides_labels=True),
)
VISIT_TIMES = Table(
    "visit_times",
    "All visits by the hour in which they begin",
    (
        _SLOT,
        Column("visits", "bigint", "Number of visits"),
        Column("users", "bigint", "Users with one"),
    ),
    ("slot",),
    COUNTS_USERS,
)
DAY_SHAPES = Table(
    "day_shapes",
    "Person-days by the graph of their moves between places, whatever the places are",
    (
        Column("shape", "string", "The moves, as in `AB,BA`. `A` is a day at one place"),
        Column("places", "int", "Number of places; 7 stands for 7 or more"),
        Column("edges", "int", "Number of distinct moves"),
        Column("days", "bigint", "Person-days of this shape"),
        Column("users", "bigint", "Users with such a day"),
    ),
    ("-days", "shape"),
    COUNTS_USERS,
)
DISTRIBUTION = Table(
    "movement_distribution",
    "Histograms of jumps, waiting times, stays and radii",
    (
        Column("measure", "string", "jump_m, wait_s (from start to start), stay_s or radius_m"),
        Column("low", "double", "The lower edge of the step"),
        Column("high", "double", "The upper edge, which is not included; null for the last"),
        Column("count", "bigint", "Jumps, waits, stays or users in the step"),
        Column("users", "bigint", "Users behind them"),
    ),
    ("measure", "low"),
    COUNTS_USERS,
)
RANKS = Table(
    "place_ranks",
    "How much of a person's life their commonest place takes, their second, and so on to 100",
    (
        Column("rank", "int", "The place's rank by the user's visits, from 1"),
        Column("share", "double", "Its mean share of a user's visits, over all users"),
        Column("users", "bigint", "Users with so many places"),
    ),
    ("rank",),
    COUNTS_USERS,
)
EXPLORATION = Table(
    "exploration",
    "Distinct places against visits",
    (
        Column("visits", "bigint", "A number of visits: 1, 2, 5, 10, 20, ..."),
        Column("places", "double", "The mean number of distinct places among so many first visits"),
        Column("users", "bigint", "Users with so many visits"),
    ),
    ("visits",),
    COUNTS_USERS,
)

MOVEMENT_TABLES = (
    *(MOBILITY, PLACES, PLACE_HOURS, FLOWS, FLOW_TIMES, TRIP_HOURS, HOME_AREAS),
    *(PRIVATE_HOMES, VISIT_TIMES),
    *(DAY_SHAPES, DISTRIBUTION, RANKS, EXPLORATION),
)
