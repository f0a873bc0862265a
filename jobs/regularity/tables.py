"""The tables of the regularity job."""

from habitus.model.schema import COUNTS_USERS, USER_ID, Column, People, Table

_LOCATION = Column("location_id", "string", "The place")
_CATEGORY = Column("category", "string", "The place's category, or else its activity")
_VISITS = Column("visits", "int", "Distinct local times in the chronology")
_MEANS = (
    Column("chronologies", "bigint", "Scored chronologies"),
    Column("users", "bigint", "Users with one of them"),
    Column("irregularity", "double", "Their mean irregularity"),
    Column("irregularity_random", "double", "Their mean irregularity at random times"),
    Column("very_regular_share", "double", "The share of them that are very regular"),
)

REGULARITY = Table(
    "regularity",
    "One row for each scored chronology: a user at a place in a period",
    (
        USER_ID,
        _LOCATION,
        Column("period_start", "date", "The period's first day"),
        _VISITS,
        Column("irregularity", "double", "0 is perfectly regular; it can exceed 1"),
        Column("irregularity_random", "double", "The expected score of as many random times"),
        _CATEGORY,
    ),
    ("irregularity", "user_id", "location_id", "period_start"),
    People(named_in=("user_id",), labels=("location_id", "category")),
)
SUMMARY = Table(
    "regularity_summary",
    "All scored chronologies together",
    (
        *_MEANS,
        Column("very_regular_user_share", "double", "The share of users with a very regular one"),
        Column("visits_correlation", "double", "Pearson's r of visits with irregularity"),
    ),
    (),
    COUNTS_USERS,
)
DISTRIBUTION = Table(
    "regularity_distribution",
    "Chronologies by irregularity, in steps of 0.05",
    (Column("irregularity_from", "double", "The lower edge of the step"), *_MEANS),
    ("irregularity_from",),
    COUNTS_USERS,
)
CATEGORIES = Table(
    "regularity_categories",
    "Chronologies by kind of place",
    (_CATEGORY, *_MEANS),
    ("-chronologies", "category"),
    People(labels=("category",), counted_in="users"),
)
PLACES = Table(
    "regularity_places",
    "Chronologies by place",
    (_LOCATION, *_MEANS),
    ("-chronologies", "location_id"),
    People(labels=("location_id",), counted_in="users"),
)
FREQUENCY = Table(
    "regularity_frequency",
    "Chronologies by number of visits",
    (_VISITS, *_MEANS),
    ("visits",),
    COUNTS_USERS,
)

REGULARITY_TABLES = (REGULARITY, SUMMARY, DISTRIBUTION, CATEGORIES, PLACES, FREQUENCY)
