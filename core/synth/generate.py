"""Generates each kind of data on the executors, a few thousand people at a time."""

from collections.abc import Callable, Iterator

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from habitus.engine.choice import engine_of
from habitus.engine.frames import each_partition
from habitus.model.errors import HabitusError, unknown
from habitus.model.inputs import SYNTHETIC_MARK
from habitus.model.paths import absolute, literal, on_this_disk
from habitus.udfs.synth import encounters as synthetic_encounters
from habitus.udfs.synth import usage as synthetic_usage
from habitus.udfs.synth import visits as synthetic_visits
from habitus.udfs.synth.visits import Population

Body = Callable[[pa.RecordBatch, Population], pa.RecordBatch]

_KINDS: dict[str, tuple[Body, str]] = {
    "visits": (synthetic_visits.visits, synthetic_visits.VISITS),
    "taps": (synthetic_visits.taps, synthetic_visits.TAPS),
    "encounters": (synthetic_encounters.encounters, synthetic_encounters.ENCOUNTERS),
    "users": (synthetic_visits.users, synthetic_visits.USERS),
    "usage": (synthetic_usage.usage, synthetic_usage.USAGE),
}
_PERSON_DAYS_PER_BATCH = 100_000
_PERSON_DAYS_PER_FILE = 2_000_000


def _in_small_batches(
    batches: Iterator[pa.RecordBatch], body: Body, population: Population
) -> Iterator[pa.RecordBatch]:
    size = max(_PERSON_DAYS_PER_BATCH // population.days, 1)
    for people in batches:
        for start in range(0, len(people), size):
            yield body(people.slice(start, size), population)


def generate(spark: SparkSession, kind: str, population: Population) -> DataFrame:
    """The rows of a population, the same for the same seed on any cluster."""
    if kind not in _KINDS:
        raise unknown("kind of synthetic data", kind, _KINDS)
    body, schema = _KINDS[kind]
    files = 2 * (population.users * population.days // (2 * _PERSON_DAYS_PER_FILE) + 1)
    people = spark.range(population.users, numPartitions=files)
    return each_partition(people, _in_small_batches, schema, body=body, population=population)


def write(spark: SparkSession, kind: str, population: Population, out: str) -> int:
    """Write Parquet files into a new or empty folder, and return the number of rows."""
    engine, folder = engine_of(spark), absolute(out)
    if engine.files_at(folder).list_files(literal(folder)):
        raise HabitusError(f"{out} holds files already; give --out a new or empty folder.")
    engine.write_parquet(generate(spark, kind, population), folder)
    if (local := on_this_disk(out)) and local.is_dir():
        (local / SYNTHETIC_MARK).touch()
    return engine.read_parquet(folder, _KINDS[kind][1]).count()
