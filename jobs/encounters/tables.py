"""The tables of the encounters job."""

from habitus.model.inputs import ENCOUNTERS
from habitus.model.schema import AT_LEAST_USERS, COUNTS_USERS, Column, People, Table

_GRAPH = (
    Column("members", "array<string>", "The users, in order"),
    Column("edges", "array<struct<user_a:string,user_b:string>>", "The pairs who meet, in order"),
)
# An edge joins two members, so `members` names everyone in the row.
_BY_MEMBERS = People(named_in=("members",))
_MEASURES = (
    Column("size", "int", "Number of members"),
    Column("density", "double", "The share of the members' pairs that are edges"),
    Column("diameter", "int", "The most edges between two members; null for huge communities"),
    Column("broadcast_hours", "double", "Time until all members hold all tokens; null if never"),
    Column("bound_hours", "double", "Diameter times period"),
)
_KIND = Column("kind", "string", "pec or rec")
_SNAPSHOT = Column("snapshot_hours", "int", "The length of a snapshot")
_PERIOD = Column("period", "int", "Snapshots from one occurrence to the next")
_SUPPORT = Column("support", "int", "Number of occurrences")
_FIRST_HOUR = Column("first_hour", "int", "The local hour at which its first snapshot begins")

PECS = Table(
    "pecs",
    "Parsimonious periodic encounter communities",
    (
        *_GRAPH,
        Column("first_day", "date", "The local date on which its first snapshot begins"),
        _FIRST_HOUR,
        _SNAPSHOT,
        _PERIOD,
        _SUPPORT,
        *_MEASURES,
        Column("beyond_chance", "boolean", "Whether chance would not give half its pairs this run"),
    ),
    ("-size", "-support", "snapshot_hours", "period", "first_day", "first_hour", "edges"),
    _BY_MEMBERS,
)
RECS = Table(
    "recs",
    "Regular encounter communities",
    (
        *_GRAPH,
        Column("period_start", "date", "The first day of its period"),
        Column(
            "mask",
            "array<struct<start_s:int,end_s:int>>",
            "When all edges are regular, in seconds from period_start",
        ),
        *_MEASURES,
    ),
    ("-size", "period_start", "edges"),
    _BY_MEMBERS,
)
PERIODS = Table(
    "pec_periods",
    "PECs by period, beside the number that chance gives",
    (
        _SNAPSHOT,
        _PERIOD,
        Column("pecs", "bigint", "Number of PECs"),
        Column("pecs_shuffled", "bigint", "The same with the snapshots in random order"),
        Column("pecs_beyond_chance", "bigint", "Number of PECs that are beyond chance"),
        AT_LEAST_USERS,
    ),
    ("snapshot_hours", "period"),
    COUNTS_USERS,
)
TIMES = Table(
    "rec_times",
    "The times of week that RECs' masks cover",
    (
        Column("slot", "int", "The hour of the week, from Monday 00:00"),
        Column("recs", "bigint", "RECs whose mask touches it"),
        AT_LEAST_USERS,
    ),
    ("slot",),
    COUNTS_USERS,
)
SUMMARY = Table(
    "encounter_summary",
    "Each kind of community as a whole",
    (
        _KIND,
        Column("snapshot_hours", "int", "The length of a snapshot; null for RECs"),
        Column("communities", "bigint", "Number of communities"),
        Column("users", "bigint", "Users in at least one"),
        Column("user_share", "double", "Their share of the users with an encounter"),
        Column("size", "double", "Mean number of members"),
        Column("density", "double", "Mean density"),
        Column(
            "within_bound_share",
            "double",
            "The share of the measured whose broadcast meets its bound",
        ),
        Column(
            "shared_share",
            "double",
            "Of weekly PECs, the share that are RECs; of RECs, the share that are PECs",
        ),
        Column("beyond_chance", "bigint", "The marked PECs; all RECs or none, by their finding"),
    ),
    ("kind", "snapshot_hours"),
    COUNTS_USERS,
)
PROTOCOL = Table(
    "encounter_protocol",
    "The communities that the decentralised protocol builds; empty unless it is asked for",
    (
        _KIND,
        *_GRAPH,
        Column("first_day", "date", "A PEC's first day, or a REC's period_start"),
        _FIRST_HOUR,
        _SNAPSHOT,
        _PERIOD,
        _SUPPORT,
        Column("replays", "int", "Replays until every member held it; 0 if all mined it alone"),
        Column("constructed_hours", "double", "When in the first replay they did; null if later"),
    ),
    ("kind", "first_day", "first_hour", "snapshot_hours", "period", "support", "edges"),
    _BY_MEMBERS,
)
DERIVED = Table(
    "encounters_derived",
    "The encounters made from visits; empty unless they are asked for",
    ENCOUNTERS.columns,
    ENCOUNTERS.order,
    ENCOUNTERS.people,
)
DISTRIBUTION = Table(
    "encounter_distribution",
    "The communities that are beyond chance, counted by their measures",
    (
        _KIND,
        _SNAPSHOT,
        _PERIOD,
        Column("diameter", "int", "Their diameter"),
        Column("density_tenth", "int", "Their density in tenths, rounded up"),
        Column(
            "broadcast_tenth", "int", "Their broadcast in tenths of its bound; 11 if later or never"
        ),
        Column("communities", "bigint", "Number of communities"),
        AT_LEAST_USERS,
    ),
    ("kind", "snapshot_hours", "period", "diameter", "density_tenth", "broadcast_tenth"),
    COUNTS_USERS,
)
EXAMPLES = Table(
    "encounter_examples",
    "A few communities of up to 24 members that are beyond chance, without their ids",
    (
        _KIND,
        Column("size", "int", "Number of members"),
        Column("period_hours", "int", "A PEC's period"),
        Column("links", "array<int>", "The two ends of each edge in turn, numbered from 0"),
    ),
    ("kind", "-size", "period_hours", "links"),
    People(counted_in="size"),
)

ENCOUNTER_TABLES = (PECS, RECS, PERIODS, TIMES, SUMMARY, DISTRIBUTION, EXAMPLES, PROTOCOL, DERIVED)
