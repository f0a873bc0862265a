"""The tables of the profiles job."""

from habitus.model.schema import BY_USER, COUNTS_USERS, NOBODY, USER_ID, Column, People, Table

_PROFILE = Column(
    "profile", "string", "The group's name; group_N if groups are not above chance; or other"
)
_FEATURE = Column("feature", "string", "A column of profile_features")
_USERS = Column("users", "bigint", "Number of users")
_MEAN = Column("mean", "double", "Their mean")

FEATURE_TABLE = Table(
    "profile_features",
    "The features of each user's location graph",
    (
        USER_ID,
        Column(
            "degree_beta", "double", "How steeply the places' numbers of successors fall by rank"
        ),
        Column("transition_beta", "double", "How steeply the transitions' counts fall by rank"),
        Column("median_distance_m", "double", "The median trip; null without coordinates"),
        Column("decile9_distance_m", "double", "The ninth decile of the trips"),
        Column("journey_length", "double", "Mean steps of a random walk from home back to home"),
        Column(
            "hub_size",
            "double",
            "Places with 80% of that walk's visits, over the root of all places",
        ),
    ),
    ("user_id",),
    BY_USER,
)
PROFILES = Table(
    "profiles",
    "Each user's profile; a user who was set aside has no row",
    (USER_ID, _PROFILE, Column("consistency", "double", "The share of the runs that agree")),
    ("user_id",),
    BY_USER,
)
GROUPS = Table(
    "profile_groups",
    "Each profile that has users",
    (
        _PROFILE,
        _USERS,
        Column("share", "double", "Their share of the profiled users"),
        Column("consistency", "double", "Their mean consistency"),
        Column(
            "signature",
            "string",
            "The features in which its founding cluster is higher (+) or lower (-)",
        ),
    ),
    ("-users", "profile"),
    COUNTS_USERS,
)
DISTRIBUTIONS = Table(
    "profile_distributions",
    "The features of each profile, in a seeded sample of at most `profiles.sample_users` users",
    (
        _PROFILE,
        _FEATURE,
        _USERS,
        _MEAN,
        *(
            Column(f"p{percent}", "double", f"Percentile {percent}")
            for percent in (10, 25, 50, 75, 90)
        ),
    ),
    ("feature", "profile"),
    COUNTS_USERS,
)
STABILITY = Table(
    "profile_stability",
    "Each feature over users' first weeks, among those tracked that long",
    (
        Column("weeks", "int", "Weeks from each user's first day"),
        _FEATURE,
        _USERS,
        _MEAN,
        Column("deviation", "double", "Their standard deviation"),
    ),
    ("feature", "weeks"),
    COUNTS_USERS,
)
MODEL = Table(
    "profile_model",
    "The fitted groups, which `profiles.groups_from` reads",
    (Column("groups", "string", "Scales, signatures and centroids, as JSON"),),
    (),
    NOBODY,
)
MOVES = Table(
    "profile_moves",
    "Each user's profile when saved groups were fitted, and now; empty unless they are applied",
    (
        USER_ID,
        Column("profile_before", "string", "Where the groups were fitted; null if they had none"),
        Column("profile_after", "string", "In this run; null if they have none"),
        Column("moved", "boolean", "Whether the two differ"),
    ),
    ("user_id",),
    BY_USER,
)
GRAPHS = Table(
    "location_graphs",
    "The edges of each user's location graph",
    (
        USER_ID,
        Column("source", "string", "A place"),
        Column("target", "string", "A place visited straight after it, perhaps the same"),
        Column("transitions", "int", "How often"),
    ),
    ("user_id", "source", "target"),
    People(named_in=("user_id",), labels=("source", "target")),
)

PROFILE_TABLES = (FEATURE_TABLE, PROFILES, GROUPS, DISTRIBUTIONS, STABILITY, MODEL, MOVES, GRAPHS)
