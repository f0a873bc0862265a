"""The tables of the quality job."""

from habitus.model.schema import BY_USER, COUNTS_USERS, USER_ID, Column, People, Table

_INPUT = Column("input", "string", "`visits`, `encounters` or `usage`")
# What sentences call the rows of each input.
PLURALS = {"visits": "visits", "encounters": "encounters", "usage": "usage records"}

_USERS = Column("users", "bigint", "The users with a row")
FLAGS = (
    Column("short_stay", "boolean", "Seen over 14 days or fewer, in data of 8 weeks or more"),
    Column("bursts", "boolean", "Most visits follow the last within a minute, at another place"),
    Column("impossible_speed", "boolean", "Many moves are faster than an airliner"),
    Column("too_active", "boolean", "Far more visits a day than the median user has"),
)

USER_QUALITY = Table(
    "user_quality",
    "How well each user is covered, and their flags. `--where` takes these columns",
    (
        USER_ID,
        Column("input", "string", "The first of visits, encounters and usage that has the user"),
        Column("rows", "bigint", "Their rows in that input"),
        Column("active_days", "int", "Local dates with a row"),
        Column("span_days", "int", "Days from their first row to their last, both included"),
        Column("flags", "array<string>", "The names of those of the next columns that are true"),
        *FLAGS,
    ),
    ("user_id",),
    BY_USER,
)

DAILY_VOLUME = Table(
    "daily_volume",
    "Each local day of each input, with those that have no row",
    (
        _INPUT,
        Column("day", "date", "The day"),
        Column("rows", "bigint", "The rows that begin on it"),
        _USERS,
        Column("usual_rows", "double", "The median of that weekday in the 8 weeks around it"),
        Column("outage", "boolean", "Whether it has under `quality.outage_share` of those"),
    ),
    ("-input", "day"),
    COUNTS_USERS,
)

OUTAGES = Table(
    "outages",
    "Each stretch of days that are outages",
    (
        _INPUT,
        Column("first_day", "date", "Its first day"),
        Column("last_day", "date", "Its last day"),
        Column("days", "int", "Its length"),
        Column("missing_rows", "double", "The usual rows of those days, less those that they have"),
        Column("users", "bigint", "The users of the input"),
    ),
    ("-input", "first_day"),
    COUNTS_USERS,
)

SUMMARY = Table(
    "quality_summary",
    "What each input holds",
    (
        _INPUT,
        Column("rows", "bigint", "Its rows"),
        _USERS,
        Column("first_day", "date", "Its first local day that is not stray"),
        Column("last_day", "date", "The last one"),
        Column("empty_days", "int", "The days between those with no row"),
        Column("median_active_days", "double", "The median user's days with a row"),
        Column("utc_offset_s", "int", "The commonest offset of the local clock from UTC"),
        Column("coordinates_share", "double", "The share of visits with coordinates"),
        Column("end_share", "double", "The share of visits with an end"),
        Column("activity_share", "double", "The share of visits with an activity"),
    ),
    ("-input",),
    People(counted_in="users", withheld=("first_day", "last_day")),
)

QUALITY_TABLES = (USER_QUALITY, DAILY_VOLUME, OUTAGES, SUMMARY)
