"""The tables of the predictability job."""

from habitus.jobs.trajectories.tables import ENGAGEMENT, LOCATIONS, RADIUS, VISIT_COUNT
from habitus.model.schema import (
    AT_LEAST_USERS,
    BY_USER,
    COUNTS_USERS,
    USER_ID,
    Column,
    People,
    Table,
)

_PI_LZ = Column("pi_lz", "double", "Predictability from the order of the visits")
_SEGMENT = Column(
    "segment", "string", "`all`, or a quartile: `locations_q1`, `radius_q4`, `engagement_q2`, ..."
)
_ACTIVITY = Column("activity", "string", "The activity")
_PERIOD = Column("period_hours", "double", "The Fourier period of the wavelet's scale")
_POWER = Column("power", "double", "Wavelet power")
_TEST = (
    Column("threshold", "double", "The power that red noise rarely exceeds"),
    Column("significant", "boolean", "Whether the power exceeds it, and the shuffle is beaten too"),
)

PREDICTABILITY = Table(
    "predictability",
    "One row a user. Entropies are in bits; each pi is the bound from Fano's inequality",
    (
        USER_ID,
        VISIT_COUNT,
        LOCATIONS,
        Column("entropy_random", "double", "Logarithm of the number of places"),
        Column("entropy_shannon", "double", "Entropy of the frequencies of the places"),
        Column("entropy_lz", "double", "Lempel-Ziv entropy rate; null for short histories"),
        Column("pi_random", "double", "Predictability from the number of places"),
        Column("pi_shannon", "double", "Predictability from the frequencies of the places"),
        _PI_LZ,
        Column("pi_lz_shuffled", "double", "pi_lz of the same visits in random order"),
        RADIUS,
        ENGAGEMENT,
    ),
    ("user_id",),
    BY_USER,
)
SEGMENTS = Table(
    "predictability_segments",
    "Who is in each segment of the timeline",
    (
        _SEGMENT,
        Column("users", "bigint", "Users in it"),
        Column("low", "double", "The least value of the segment's measure among them"),
        Column("high", "double", "The greatest"),
        Column("pi_lz", "double", "Their mean pi_lz"),
        Column("pi_lz_shuffled", "double", "Their mean pi_lz_shuffled"),
    ),
    ("segment",),
    People(counted_in="users", withheld=("low", "high")),
)
TIMELINE = Table(
    "predictability_timeline",
    "Mean predictability in each slot of the week",
    (
        _SEGMENT,
        Column("bin_hours", "int", "The width of a slot"),
        Column("slot", "int", "Slot 0 starts on Monday at 00:00 local time"),
        Column("users", "bigint", "Users with enough visits in the slot"),
        Column("pi", "double", "Their mean predictability there"),
        Column("pi_shuffled", "double", "The same with each user's places permuted"),
        Column("pi_standardised", "double", "pi in standard deviations from the timeline's mean"),
    ),
    ("segment", "bin_hours", "slot"),
    COUNTS_USERS,
)
SPECTRUM = Table(
    "predictability_spectrum",
    "The global wavelet spectrum of each segment's hourly timeline",
    (
        _SEGMENT,
        _PERIOD,
        _POWER,
        Column("power_shuffled", "double", "The power of the shuffled timeline"),
        *_TEST,
        AT_LEAST_USERS,
    ),
    ("segment", "period_hours"),
    COUNTS_USERS,
)
WAVELET = Table(
    "predictability_wavelet",
    "The local wavelet power of everyone's hourly timeline",
    (_PERIOD, Column("slot", "int", "The hour of the week"), _POWER, *_TEST, AT_LEAST_USERS),
    ("period_hours", "slot"),
    COUNTS_USERS,
)
RHYTHMS = Table(
    "predictability_rhythms",
    "The strongest rhythm of each user with enough scored hours",
    (
        USER_ID,
        Column("slots", "int", "Scored hours of the week"),
        Column("period_hours", "double", "The nearest 168 / k hours; null for a flat week"),
        _POWER,
        Column("threshold", "double", "The power that red noise and own shuffles rarely exceed"),
        Column("significant", "boolean", "Whether the power exceeds the threshold"),
    ),
    ("user_id",),
    BY_USER,
)
CONTEXT = Table(
    "predictability_context",
    "Each user's predictability within each activity that has enough of their visits",
    (
        USER_ID,
        _ACTIVITY,
        VISIT_COUNT,
        _PI_LZ,
        Column("pi_lz_unfiltered", "double", "pi_lz of all the user's visits"),
    ),
    ("user_id", "activity"),
    People(named_in=("user_id",), labels=("activity",)),
)
ACTIVITIES = Table(
    "predictability_activities",
    "Each activity's mean predictability, and its coefficient in the regression",
    (
        _ACTIVITY,
        Column("users", "bigint", "Users with enough visits of this activity"),
        Column("pi_lz", "double", "Their mean pi_lz within it"),
        Column("pi_lz_unfiltered", "double", "Their mean pi_lz overall"),
        Column("regression_users", "bigint", "Users in the regression with any visit of it"),
        Column("coefficient", "double", "The fitted pi_lz of a user who did nothing else"),
    ),
    ("-users", "activity"),
    People(labels=("activity",), counted_in="users"),
)
REGRESSION = Table(
    "predictability_regression",
    "How well activity shares explain pi_lz",
    (
        Column("users", "bigint", "Users with a pi_lz and an activity"),
        Column("r2", "double", "R squared in sample"),
        Column("mae", "double", "Mean absolute error in sample"),
        Column("r2_cv", "double", "R squared, cross-validated"),
        Column("mae_cv", "double", "Mean absolute error, cross-validated"),
    ),
    (),
    COUNTS_USERS,
)
RESIDUALS = Table(
    "predictability_residuals",
    "Each user's distance from the regression",
    (
        USER_ID,
        _PI_LZ,
        Column("residual", "double", "pi_lz less its fitted value"),
        Column("residual_cv", "double", "The same, fitted without the user's fold"),
    ),
    ("user_id",),
    BY_USER,
)

DISTRIBUTION = Table(
    "predictability_distribution",
    "Histograms over the users with enough visits",
    (
        Column("measure", "string", "A pi_* column, residual, period_significant or period_other"),
        Column("value", "double", "The lower edge of a step of 0.02, or the period in hours"),
        Column("users", "bigint", "Number of users"),
    ),
    ("measure", "value"),
    COUNTS_USERS,
)

PREDICTABILITY_TABLES = (
    PREDICTABILITY,
    SEGMENTS,
    TIMELINE,
    SPECTRUM,
    WAVELET,
    RHYTHMS,
    CONTEXT,
    ACTIVITIES,
    REGRESSION,
    RESIDUALS,
    DISTRIBUTION,
)
