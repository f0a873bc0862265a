"""Fills categories, activities and coordinates from a file of places, by place id."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.base import Engine
from habitus.ingest.options import PLACES_PREFIX, Options
from habitus.ingest.read.doubts import refuse_doubtful_values
from habitus.ingest.read.fields import KIND_FIELDS, PLACE_FIELDS
from habitus.ingest.read.matching import Matcher
from habitus.ingest.read.reader import Input, read_input
from habitus.ingest.schemas import WRITTEN, completed
from habitus.model.errors import HabitusError
from habitus.model.wording import counted
from habitus.pipeline.context import Context


def with_places(
    engine: Engine, kind: str, events: Input, options: Options, context: Context
) -> tuple[DataFrame, set[str]]:
    """The records with their gaps filled from `--places`, and the fields that this file supplies.

    A record's own value wins over the file's. If the file lists a place twice, the greater row,
    compared field by field, is used.
    """
    places = _read(engine, events, options, context)
    fields = set(PLACE_FIELDS) & places.fields & set(KIND_FIELDS[kind])
    if not fields:
        raise HabitusError(
            f"{options.places} adds nothing to the {kind}; name its columns, as in "
            "--map places.category=COLUMN."
        )
    rows = places.census.rows
    context.private_notes.extend(
        f"Left out {counted(count, 'row')} of {options.places}: {fault}."
        for fault, count in rows.groupBy("fault").count().dropna().collect()
    )
    names = [field for field in PLACE_FIELDS if field in fields - {"lat", "lon"}] + [
        "north",
        "east",
    ]
    usable = rows.where(F.col("fault").isNull() & F.col("location").isNotNull())
    greatest = context.cache(usable.groupBy("location").agg(F.max(F.struct(*names)).alias("place")))
    filled = {name: F.coalesce(name, f"place.{name}") for name in names}
    joined = events.census.rows.join(greatest, "location", "left")
    return completed(
        joined.withColumns(filled | {"unlisted": F.col("place").isNull()}), WRITTEN
    ), fields


def _read(engine: Engine, events: Input, options: Options, context: Context) -> Input:
    """Read the file of `--places`."""
    if not (id_column := events.columns.get("location")):
        raise HabitusError("--places is joined by place id; give --map location=COLUMN.")
    # Look in the file of places for each mapped column that the events lack, and for a place id
    # column with the same name as theirs.
    elsewhere = {
        field: name
        for field, name in options.map.items()
        if field in PLACE_FIELDS and field not in events.fields
    }
    named_id = {} if id_column.replace("+", "").isdigit() else {"location": id_column}
    own = {
        field.removeprefix(PLACES_PREFIX): name
        for field, name in options.map.items()
        if field.startswith(PLACES_PREFIX)
    }
    matcher = Matcher(
        "places", named_id | elsewhere | own, optional=frozenset(named_id.keys() - own.keys())
    )
    alike = Options(encoding=options.encoding, missing=options.missing)
    places = read_input(engine, [str(options.places)], matcher, alike, context)
    refuse_doubtful_values(places.census)
    return places
