"""The tables of the motifs job. A day is one user's sequence of two or more activities."""

from habitus.model.schema import (
    AT_LEAST_USERS,
    BY_USER,
    COUNTS_USERS,
    USER_ID,
    Column,
    People,
    Table,
)

_ID = Column("motif_id", "int", "The motif's rank by days, from 1")
_SHAPE = (
    Column("topology", "string", "The edges, with activities lettered as they first appear"),
    Column("name", "string", "The paper's name for the topology, if it has one"),
)
_CANDIDATE = (
    *_SHAPE,
    Column("sequential", "boolean", "Whether each edge starts where the one before it ends"),
    Column("activities", "array<string>", "The activities at A, B, C and D"),
    Column("days", "bigint", "Days that hold it at least once"),
)
_GROUP = Column(
    "group",
    "string",
    "line, sequential_2, sequential_high, non_sequential_2 or non_sequential_high",
)
_COVERAGE = (
    Column("motifs", "int", "Number of motifs"),
    Column("days", "bigint", "Days that hold at least one of them"),
    Column("eligible_days", "bigint", "Days long enough to hold one"),
    Column("mcr", "double", "Motif coverage ratio: days / eligible_days"),
)
_OCCURRENCE = (
    Column("days", "bigint", "The summed days of these motifs"),
    Column("cor", "double", "Their share of the summed days of the topology's motifs"),
)

MOTIFS = Table(
    "motifs",
    "The candidates that occur on enough days, of enough users",
    (
        _ID,
        Column("motif", "string", "The motif in words; an ellipsis is a break"),
        *_CANDIDATE,
        Column("cor", "double", "Its share of the summed days of its topology's motifs"),
        Column("expected_days", "double", "Its days if each activity depended on the last alone"),
        Column("lift", "double", "days / expected_days"),
        Column("users", "bigint", "Users with at least one such day"),
        Column("beyond_chance", "boolean", "Whether it is shown to be more than its single steps"),
    ),
    ("motif_id",),
    People(labels=("motif", "activities"), counted_in="users"),
)
CANDIDATES = Table(
    "motif_candidates",
    "Every pattern of up to four edges and four activities that some day holds",
    _CANDIDATE,
    ("-days", "topology", "activities"),
    People(labels=("activities",)),
)
TOPOLOGIES = Table(
    "motif_topologies",
    "Coverage by each topology that has a motif",
    (*_SHAPE, *_COVERAGE, AT_LEAST_USERS),
    ("-days", "topology"),
    COUNTS_USERS,
)
GROUPS = Table(
    "motif_groups",
    "Coverage by each group of topologies",
    (_GROUP, *_COVERAGE, AT_LEAST_USERS),
    ("-days", "group"),
    COUNTS_USERS,
)
SWEEP = Table(
    "motif_sweep",
    "Coverage by each group with the thresholds scaled",
    (
        Column("factor", "double", "What both thresholds were multiplied by"),
        _GROUP,
        Column("topologies", "int", "Topologies with a motif"),
        *_COVERAGE,
        AT_LEAST_USERS,
    ),
    ("factor", "group"),
    COUNTS_USERS,
)
ROLES = Table(
    "motif_roles",
    "Which activities stand at which node of each topology",
    (
        *_SHAPE,
        Column("node", "string", "A, B, C or D"),
        Column("activity", "string", "The activity at that node"),
        *_OCCURRENCE,
        AT_LEAST_USERS,
    ),
    ("topology", "node", "-days", "activity"),
    People(labels=("activity",), counted_in="users"),
)
DEMANDS = Table(
    "motif_demands",
    "The motifs whose activities are exactly a named set",
    (
        *_SHAPE,
        Column("demand", "string", "The name of the set"),
        Column("activities", "array<string>", "The set"),
        *_OCCURRENCE,
        AT_LEAST_USERS,
    ),
    ("demand", "topology"),
    People(labels=("demand", "activities"), counted_in="users"),
)
BRIDGES = Table(
    "motif_bridges",
    "The two-edge non-sequential motifs, by the bridge from the first edge to the second",
    (
        _ID,
        Column("first_from", "string", "Where the first edge starts"),
        Column("bridge_from", "string", "Where it ends"),
        Column("bridge_to", "string", "Where the second edge starts"),
        Column("second_to", "string", "Where it ends"),
        Column("days", "bigint", "Days that hold the motif"),
        Column("bridge_days", "bigint", "The summed days of the motifs with this bridge"),
        Column("bridge_cor", "double", "Their share of the summed days of this table"),
        AT_LEAST_USERS,
    ),
    ("-bridge_days", "motif_id"),
    People(labels=("first_from", "bridge_from", "bridge_to", "second_to"), counted_in="users"),
)
ACTIVITY_KEY = Table(
    "activity_key",
    "What each activity means here: its commonest categories, in a seeded sample of users",
    (
        Column("activity", "string", "The activity"),
        Column("category", "string", "One of the five categories with most of its visits"),
        Column("share", "double", "The category's share of the activity's visits"),
        Column("users", "bigint", "Users of the sample with such a visit"),
    ),
    ("activity", "-share", "category"),
    People(labels=("activity", "category"), counted_in="users"),
)
USER_MOTIFS = Table(
    "user_motifs",
    "Each user's days with each motif, as sparse features; a motif they never have has no row",
    (
        USER_ID,
        _ID,
        Column("days", "int", "The user's days that hold it"),
        Column("share", "double", "Their share of the user's days"),
    ),
    ("user_id", "motif_id"),
    BY_USER,
)

MOTIF_TABLES = (
    MOTIFS,
    CANDIDATES,
    TOPOLOGIES,
    GROUPS,
    SWEEP,
    ROLES,
    DEMANDS,
    BRIDGES,
    ACTIVITY_KEY,
    USER_MOTIFS,
)
