"""What makes a valid row of a table of users."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.ingest import raw
from habitus.ingest.options import Options
from habitus.ingest.read.fields import plain
from habitus.ingest.read.formats.delimited import Delimited
from habitus.ingest.read.matching import Matcher
from habitus.ingest.read.reader import Input
from habitus.ingest.read.sources import attributes_of
from habitus.ingest.records.kinds import Records
from habitus.jobs.quality.tables import USER_QUALITY
from habitus.model.errors import HabitusError
from habitus.model.inputs import with_attributes
from habitus.model.reasons import NO_USER
from habitus.model.schema import Table

# Names that no attribute may have, as they already mean something in `--where` and `--by`.
RESERVED = (*USER_QUALITY.names, "profile", "weekend", "weekends")
MAX_ATTRIBUTES = 200


def numbered(at: int) -> str:
    """The working name of attribute `at`, as its own name might clash with a column of ingest."""
    return f"attribute_{at}"


def user_records(rows: DataFrame, read: Input) -> tuple[Records, Table]:
    """The records with their attributes as text, and the table that has those columns."""
    count = len(attributes_of(read.sources))
    if count > MAX_ATTRIBUTES:
        raise HabitusError(
            f"The input has {count:,} attributes, and a lake takes {MAX_ATTRIBUTES}; keep fewer."
        )
    columns = {numbered(at): F.get("attributes", at) for at in range(count)}
    # The rest of ingest expects every record to have a time, so all users get the same dummy one.
    timeless = {"time_us": F.lit(0).cast("bigint"), "utc_offset_s": F.lit(0)}
    rows = rows.withColumns(columns | timeless | {"user_id": F.col("user"), "raw": raw.as_struct()})
    records = Records(rows, {NO_USER: F.col("user").isNull()}, [F.col("user_id")])
    return records, with_attributes(dict.fromkeys(columns, "string"))


def require_known_header(read: Input, matcher: Matcher, options: Options) -> None:
    """Raise if the first line of a text file of users could be either a header or a person.

    Other inputs tell them apart by the time that each row holds, but rows of users have none.
    """
    for source in read.sources if options.header is None else ():
        is_numbered = all(name.isdecimal() for name in source.format.columns)
        is_known = set(map(plain, source.columns)) & matcher.known_names
        if isinstance(source.format, Delimited) and not (is_numbered or is_known):
            raise HabitusError(
                f"The first line of {source.path} could be a header or a row of data; give "
                "--header or --no-header."
            )
