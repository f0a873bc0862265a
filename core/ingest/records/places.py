"""Joins a file of places to the rows by place id, and settles each row's coordinates."""

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.base import Engine
from habitus.engine.columns import on_the_globe
from habitus.ingest.options import PLACES_PREFIX, Options
from habitus.ingest.read.fields import KIND_FIELDS, PLACE_FIELDS, Matcher
from habitus.ingest.read.heads import bad_bytes
from habitus.ingest.read.reader import Input, read_input
from habitus.model.errors import HabitusError
from habitus.model.wording import counted
from habitus.pipeline.context import Context
from habitus.udfs.ingest.lines import BAD_BYTES


def read_places(
    engine: Engine, kind: str, events: Input, options: Options, context: Context
) -> DataFrame:
    """One row a place. Of two rows for one place, the greater stands."""
    assert options.places is not None
    if "location" not in events.columns:
        raise HabitusError("--places is joined by place id; give --map location=COLUMN.")
    # A mapped column that the events lack is looked for here, as is their name for the id.
    elsewhere = {
        f: name for f, name in options.map.items() if f in PLACE_FIELDS and f not in events.columns
    }
    named_id = (
        {} if events.columns["location"].isdigit() else {"location": events.columns["location"]}
    )
    own = {
        f.removeprefix(PLACES_PREFIX): name
        for f, name in options.map.items()
        if f.startswith(PLACES_PREFIX)
    }
    matcher = Matcher(
        "places", named_id | elsewhere | own, optional=frozenset(named_id.keys() - own.keys())
    )
    places = read_input(engine, [options.places], matcher, Options(encoding=options.encoding))
    fields = [
        field for field in PLACE_FIELDS if field in places.columns and field in KIND_FIELDS[kind]
    ]
    if not fields:
        raise HabitusError(
            f"{options.places} adds nothing to the {kind}; name its columns, as in "
            "--map places.category=COLUMN."
        )
    rows = context.cache(places.rows)
    faults = {fault: count for fault, count in rows.groupBy("fault").count().collect() if fault}
    if BAD_BYTES in faults:
        raise bad_bytes(options.places, options.encoding)
    context.private_notes.extend(
        f"Left out {counted(count, 'row')} of {options.places}: {fault}."
        for fault, count in faults.items()
    )
    labels = [field for field in fields if field not in ("lat", "lon")]
    usable = with_coordinates(rows.where(F.col("fault").isNull() & F.col("location").isNotNull()))
    greatest = usable.groupBy("location").agg(
        F.max(F.struct(*labels, "north", "east")).alias("place")
    )
    return context.cache(greatest)


def with_coordinates(rows: DataFrame) -> DataFrame:
    """Add `north` and `east`: the coordinates where both are on the globe and not (0, 0)."""
    if "lat" not in rows.columns:
        return rows.withColumns(dict.fromkeys(("north", "east"), F.lit(None).cast("double")))
    lat, lon = F.col("lat_number"), F.col("lon_number")
    valid = on_the_globe(lat, lon)
    return rows.withColumns({"north": F.when(valid, lat), "east": F.when(valid, lon)})


def with_places(rows: DataFrame, places: DataFrame) -> DataFrame:
    """Fill from `places` what a row does not say itself."""

    def filled(name: str) -> Column:
        listed = F.col(f"place.{name}")
        return F.coalesce(name, listed) if name in rows.columns else listed

    names = places.select("place.*").columns
    return rows.join(places, "location", "left").withColumns({name: filled(name) for name in names})
