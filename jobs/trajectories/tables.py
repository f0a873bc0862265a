"""The packed form of the visits, which every per-user analysis reads without a shuffle."""

from habitus.model.schema import BY_USER, NOBODY, USER_ID, Column, People, Table

VISIT_COUNT = Column("visits", "int", "Number of visits")
LOCATIONS = Column("locations", "int", "Number of distinct places")
RADIUS = Column(
    "radius_of_gyration_m", "double", "Root mean square distance of the visits from their centroid"
)
ENGAGEMENT = Column("engagement", "double", "Days with two visits or more, per 30 days tracked")

TRAJECTORIES = Table(
    "trajectories",
    "One row a user: their visits in order, and their places in order of first visit",
    (
        USER_ID,
        VISIT_COUNT,
        LOCATIONS,
        Column("first_day", "date", "The earliest local date that is not stray"),
        Column("last_day", "date", "The latest one"),
        Column("active_days", "int", "Local dates with a visit"),
        RADIUS,
        ENGAGEMENT,
        Column("time_us", "array<bigint>", "Each visit's instant, in microseconds since 1970"),
        Column("end_us", "array<bigint>", "Each visit's end; null if no visit has one"),
        Column("utc_offset_s", "array<int>", "Each visit's offset from UTC"),
        Column(
            "direction", "array<int>", "1 for an exit, 2 for an entry, or 0; null with no fare tap"
        ),
        Column("lat", "array<double>", "Each visit's latitude; null if all are their place's"),
        Column("lon", "array<double>", "Each visit's longitude, likewise"),
        Column("place", "array<int>", "Each visit's position in the `place_` arrays, from 0"),
        Column("activity", "array<int>", "Each visit's position in `activities`, or -1"),
        Column("activities", "array<string>", "The user's activities"),
        Column("place_ids", "array<string>", "Each place's id"),
        Column("place_visits", "array<int>", "The user's visits to each place"),
        Column("place_categories", "array<string>", "Each place's category, or else its activity"),
        Column(
            "place_lat", "array<double>", "Latitude of the centroid of the visits to each place"
        ),
        Column("place_lon", "array<double>", "Longitude of that centroid"),
    ),
    ("user_id",),
    People(
        named_in=("user_id",),
        labels=(
            *("activities", "place_ids", "place_categories"),
            *("lat", "lon", "place_lat", "place_lon"),
        ),
    ),
)

SET_ASIDE = Table(
    "set_aside",
    "The users with more rows than `trajectories.max_rows`, who are in no analysis of visits",
    (USER_ID, Column("rows", "bigint", "Their rows")),
    ("-rows", "user_id"),
    BY_USER,
)

HOURS = Table(
    "visit_hours",
    "The rows of `visits` by local hour of the week",
    (
        Column("slot", "int", "The hour, from Monday 00:00"),
        Column("rows", "bigint", "Number of rows"),
    ),
    ("slot",),
    NOBODY,
)

TRAJECTORY_TABLES = (TRAJECTORIES, HOURS, SET_ASIDE)
