"""Works out how new rows change the table `users`."""

from functools import reduce
from operator import or_

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import conform, union_of
from habitus.ingest.attribute_types import readings_of, written_plainly
from habitus.ingest.merge import Merged
from habitus.ingest.records.users import MAX_ATTRIBUTES, numbered
from habitus.lake.staging import Change
from habitus.model.errors import HabitusError
from habitus.model.inputs import with_attributes
from habitus.pipeline.context import Context


def merge_users(
    records: DataFrame, names: list[str], stored: DataFrame | None, context: Context
) -> tuple[Merged, dict[str, str]]:
    """The new content of `users`, and the type of each attribute in it.

    `names` are the attributes that `records` has. A new value replaces the stored one, and a
    missing value keeps it. Types are inferred again from the old and new values together.
    """
    new = _one_row_each(records, names, context)
    if stored:
        new = written_plainly(new, [name for name, kind in stored.dtypes if kind != "string"])
    old = stored and stored.select(*(F.col(name).cast("string") for name in stored.columns))
    texts = union_of([new] if old is None else [old, new])
    if len(texts.columns) - 1 > MAX_ATTRIBUTES:
        raise HabitusError(f"The lake would have over {MAX_ATTRIBUTES} attributes; give --replace.")
    readings = readings_of(texts)
    types = {name: reading.type for name, reading in readings.items()}

    def typed(rows: DataFrame, side: str) -> DataFrame:
        values = (
            reading.read(F.col(name)) if name in rows.columns else F.lit(None)
            for name, reading in readings.items()
        )
        columns = (
            value.cast(kind).alias(f"{side}_{at}")
            for at, (value, kind) in enumerate(zip(values, types.values(), strict=True))
        )
        return rows.select("user_id", F.lit(True).alias(side), *columns)

    both = typed(new, "new").join(
        typed(new.limit(0) if old is None else old, "old"), "user_id", "full"
    )
    pairs = [(F.col(f"new_{at}"), F.col(f"old_{at}")) for at in range(len(types))]
    differs = reduce(or_, (a.isNotNull() & ~a.eqNullSafe(b) for a, b in pairs), F.lit(False))
    both = context.cache(both)
    kept, corrected = both.agg(
        F.count_if(F.col("old").isNull()), F.count_if(F.col("old").isNotNull() & differs)
    ).collect()[0]
    values = (F.coalesce(*pair).alias(name) for name, pair in zip(types, pairs, strict=True))
    rows = conform(both.select("user_id", *values), with_attributes(types))
    return Merged(Change(rows), kept, corrected), types


def _one_row_each(records: DataFrame, names: list[str], context: Context) -> DataFrame:
    """Combine each user's rows into one. Raises if two rows give an attribute different values."""
    least, most = ([pick(numbered(at)) for at in range(len(names))] for pick in (F.min, F.max))
    disputes = (F.when(a != b, name) for a, b, name in zip(least, most, names, strict=True))
    people = context.cache(
        records.groupBy("user_id").agg(
            F.coalesce(*disputes, F.lit(None).cast("string")).alias("disputed"),
            *(value.alias(numbered(at)) for at, value in enumerate(most)),
        )
    )
    if row := people.dropna(subset="disputed").orderBy("user_id").first():
        raise HabitusError(
            f"The user {row.user_id} has several rows, which differ in {row.disputed}; give one "
            "row for each person."
        )
    return people.select("user_id", *(F.col(numbered(at)).alias(n) for at, n in enumerate(names)))
