"""The tables of the usage job."""

from habitus.model.schema import USER_ID, Column, People, Table

_VIEW = Column("view", "string", "time_service, scene_service or time_scene")
_WHERE = (_VIEW, Column("cohort", "string", "The cohort, which is mined alone"))
_COMMUNITY = Column("community", "int", "Numbered from 0 by falling size")
_CELL = (
    Column("cell", "int", "The cell's number"),
    Column("row", "string", "Its local hour, as 00 to 23, or its scene"),
    Column("column", "string", "Its service, or in time_scene its scene"),
)

SUMMARY = Table(
    "usage_summary",
    "The community structure of each view of each cohort",
    (
        *_WHERE,
        Column("users", "bigint", "Users who are active enough"),
        Column("sampled_users", "bigint", "Those of them that Louvain ran on"),
        Column("communities", "int", "Number of communities"),
        Column("modularity", "double", "Their modularity among the sampled users"),
        Column("modularity_null", "double", "The same with user ids shuffled over the rows"),
        Column("structured", "boolean", "Whether the modularity is above chance"),
    ),
    ("view", "cohort"),
    People(labels=("cohort",), counted_in="users"),
)
COMMUNITIES = Table(
    "usage_communities",
    "Each user's community",
    (*_WHERE, USER_ID, _COMMUNITY),
    ("view", "cohort", "community", "user_id"),
    People(named_in=("user_id",), labels=("cohort",)),
)
GROUPS = Table(
    "usage_groups",
    "Each community in words",
    (
        *_WHERE,
        _COMMUNITY,
        Column("users", "bigint", "Its members"),
        Column("share", "double", "Their share of the cohort"),
        Column("description", "string", "Its leading hours, services and scenes"),
    ),
    ("view", "community", "cohort"),
    People(labels=("cohort", "description"), counted_in="users", withheld=("description",)),
)
PATTERNS = Table(
    "usage_patterns",
    "Each community's pattern; a cell that is frequent for no member has no row",
    (
        *_WHERE,
        _COMMUNITY,
        *_CELL,
        Column("users", "bigint", "Members for whom the cell is frequent"),
        Column("share", "double", "Their share of the members"),
    ),
    ("view", "cohort", "community", "-share", "cell"),
    People(labels=("cohort", "row", "column"), counted_in="users"),
)
DEMAND = Table(
    "usage_demand",
    "Each user's demand matrices, as sparse vectors over `usage_cells`",
    (
        *_WHERE,
        USER_ID,
        Column("cells", "array<int>", "The cells with any demand, rising"),
        Column("shares", "array<double>", "Their shares, which sum to 1"),
    ),
    ("view", "cohort", "user_id"),
    People(named_in=("user_id",), labels=("cohort",)),
)
CELLS = Table(
    "usage_cells",
    "The cells of each view",
    (_VIEW, *_CELL),
    ("view", "cell"),
    People(labels=("row", "column")),
)

USAGE_TABLES = (SUMMARY, COMMUNITIES, GROUPS, PATTERNS, DEMAND, CELLS)
