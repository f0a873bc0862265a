"""The tables of the forecast job. One guess is made for each visit but a user's first."""

from habitus.model.schema import BY_USER, COUNTS_USERS, USER_ID, Column, People, Table

SHARES = (
    Column("accuracy", "double", "The share of first guesses that are right"),
    Column("accuracy_top5", "double", "The share of visits to one of the first five guesses"),
    Column("accuracy_favourite", "double", "The accuracy of guessing the favourite place so far"),
    Column(
        "accuracy_markov", "double", "The accuracy of guessing the last place's commonest successor"
    ),
    Column("new_place_share", "double", "The share of visits to a new place, which are misses"),
)
_PREDICTIONS = Column("predictions", "bigint", "Number of guesses")
_USERS = Column("users", "bigint", "Users behind them")
_POOLED = (_PREDICTIONS, _USERS, *SHARES)

FORECAST = Table(
    "forecast",
    "One row for each user with enough visits",
    (
        USER_ID,
        Column("predictions", "int", "Number of guesses"),
        *SHARES,
        Column("pi_lz", "double", "The bound on predictability, as in `predictability`"),
    ),
    ("user_id",),
    BY_USER,
)
NEXT_PLACES = Table(
    "next_places",
    "Each such user's five likeliest next places. The rest of the probability is somewhere else",
    (
        USER_ID,
        Column("rank", "int", "1 is the likeliest"),
        Column("location_id", "string", "The place"),
        Column("probability", "double", "The chance that the visit after their last is there"),
    ),
    ("user_id", "rank"),
    People(named_in=("user_id",), labels=("location_id",)),
)
SUMMARY = Table(
    "forecast_summary",
    "The means of `forecast` over its users",
    (*_POOLED, Column("pi_lz", "double", "The bound on predictability")),
    (),
    COUNTS_USERS,
)
HOURS = Table(
    "forecast_hours",
    "All guesses by the hour of the week, beside the predictability state of that hour",
    (
        Column("slot", "int", "The local hour, from Monday 00:00"),
        *_POOLED,
        Column("pi", "double", "The mean bound in the hour, as in `predictability_timeline`"),
        Column("pi_users", "bigint", "The users behind that"),
    ),
    ("slot",),
    People(counted_in="users", also_counted=(("pi", "pi_users"),)),
)
ACTIVITIES = Table(
    "forecast_activities",
    "All guesses by the activity of the visit that was guessed",
    (Column("activity", "string", "The activity"), *_POOLED),
    ("-predictions", "activity"),
    People(labels=("activity",), counted_in="users"),
)
HISTORY = Table(
    "forecast_history",
    "All guesses by the number of earlier visits that they had to go on",
    (Column("visits_from", "bigint", "The step's lower end: 1, 2, 5, 10, 20, ..."), *_POOLED),
    ("visits_from",),
    COUNTS_USERS,
)
CALIBRATION = Table(
    "forecast_calibration",
    "All first guesses by the tenth that their probability lies in",
    (
        Column("probability_from", "double", "The tenth's lower end"),
        _PREDICTIONS,
        _USERS,
        Column("probability", "double", "Their mean probability"),
        SHARES[0],
    ),
    ("probability_from",),
    COUNTS_USERS,
)

FORECAST_TABLES = (FORECAST, NEXT_PLACES, SUMMARY, HOURS, ACTIVITIES, HISTORY, CALIBRATION)
