"""Every command and public function on inputs of awkward shapes, in one warm session."""

import io
import uuid
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

import habitus
from benchmarks.harness import SCALE, computed, scratch, seconds
from habitus.cli import main
from habitus.jobs.registry import JOBS

ROWS = round(2_000_000 * SCALE)
FILES = round(5000 * SCALE)
MEASURES = (
    *("entropy", "irregularity", "graph_features", "forecast_accuracy", "next_places", "unicity"),
    *("stays", "trips", "homes", "mobility", "flows", "day_shapes"),
    *("radius_of_gyration", "jump_lengths"),
)
ANALYSES = [name for name in JOBS if name not in ("trajectories", "compare")]
rng = np.random.default_rng(0)

Step = tuple[str, Callable[[], object]]


def records(
    rows: int, users: int, places: int, labels: int, days: int, skew: float
) -> pd.DataFrame:
    """Shuffled rows with UUIDs, and the columns of all three kinds of input."""
    user = rng.integers(users, size=rows)
    place = (user * 7919 + rng.zipf(skew, rows)) % places
    ids = np.array([str(uuid.UUID(bytes=rng.bytes(16))) for _ in range(users)], object)
    second = rng.integers(days * 86_400, size=rows)
    return pd.DataFrame(
        {
            "user_id": ids[user],
            "time": pd.to_datetime(second, unit="s", origin="2015-01-01"),
            "location_id": place,
            "activity": place % labels,
            "lat": 48 + place % 1000 / 1e4,
            "lon": 11 + place // 1000 / 1e4,
            "user_a": ids[user],
            "user_b": ids[(user + 1 + place % (users - 1)) % users],
            "service": place % labels,
            "scene": place % 9,
            "count": 101,
        }
    )


COLUMNS = {
    "visits": ["user_id", "time", "location_id", "activity", "lat", "lon"],
    "encounters": ["user_a", "user_b", "time"],
    "usage": ["user_id", "time", "service", "scene", "count"],
}


def command(*arguments: object) -> None:
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stopped:
            if stopped.code:
                raise RuntimeError(printed.getvalue()) from None


def analysis(name: str, rows: DataFrame) -> None:
    found = getattr(habitus, name)(rows)
    computed(next(iter(found.values())))
    found.summary()
    found.unpersist()


def column_functions(visits: DataFrame) -> None:
    habitus.register_udfs()
    lists = visits.withColumn("second", F.unix_seconds("time") % (28 * 86_400)).groupBy("user_id")
    lists = lists.agg(
        *(F.collect_list(c).alias(c) for c in ("location_id", "second", "lat", "lon"))
    )
    calls = "entropy(location_id)", "fano(2.0, size(lat))", "irregularity(second, 604800, 4)"
    computed(lists.selectExpr(*(f"habitus_{c}" for c in (*calls, "radius_of_gyration(lat, lon)"))))


def steps(table: pd.DataFrame, folder: Path) -> Iterator[Step]:
    for name in MEASURES:
        yield f"`habitus.{name}`, pandas", partial(getattr(habitus, name), table)

    def on_lake(*arguments: object) -> Callable[[], None]:
        return partial(command, *arguments, "--lake", folder / "lake")

    for kind, columns in COLUMNS.items():
        source = folder / f"{kind}.csv.gz"
        table[columns].to_csv(
            source, index=False, compression={"method": "gzip", "compresslevel": 1}
        )
        yield f"`ingest {kind}`, one gzipped CSV", on_lake("ingest", kind, source)
    for job in "trajectories", *ANALYSES:
        yield f"`{job}`", on_lake(job)
    yield "`compare --by weekend`", on_lake("compare", "--by", "weekend")
    yield "`publish`", on_lake("publish", "--out", folder / "published")
    yield "`report`", on_lake("report", "--out", folder / "report.html")
    yield "`show`", on_lake("show")
    yield "`show visits`", on_lake("show", "visits")
    for name, ending in ("visits", "csv"), ("visits", "parquet"), ("stays", "parquet"):
        yield (
            f"`export {name}`, .{ending}",
            on_lake("export", name, "--out", folder / f"a.{ending}"),
        )

    inputs = {kind: habitus.open_lake(folder / "lake").table(kind) for kind in COLUMNS}
    visits = inputs["visits"]
    for name in MEASURES:
        yield (
            f"`habitus.{name}`, DataFrame",
            lambda name=name: computed(getattr(habitus, name)(visits)),
        )
    for name in ANALYSES:
        yield f"`habitus.{name}`", partial(analysis, name, inputs.get(name, visits))
    yield "`habitus.location_graph`", lambda: computed(habitus.location_graph(visits).edges)
    yield (
        "`habitus.encounter_graph`",
        lambda: computed(habitus.encounter_graph(inputs["encounters"]).edges),
    )
    yield "the four SQL functions", partial(column_functions, visits)
    yield "`forget`", on_lake("forget", table["user_id"][0])
    yield "`vacuum`", on_lake("vacuum")


def one_file_a_user(folder: Path) -> None:
    table = records(100 * FILES, FILES, 50_000, 7, 28, 1.3)[COLUMNS["visits"]]
    (folder / "users").mkdir()
    for user, rows in table.groupby("user_id"):
        rows.drop(columns="user_id").to_csv(folder / "users" / f"{user}.csv", index=False)
    options = "--user-from-filename", "[^.]+", "--lake", folder / "lake"
    taken = seconds(partial(command, "ingest", "visits", folder / "users", *options))
    print(f"\n`ingest visits`, {FILES:,} files of 100 rows, one a user: {taken:.1f} s")


SHAPES = {
    "Small: 100 users over 4 weeks": (10_000, 100, 200, 7, 28, 1.5),
    "Long: 200 users over 8 years, 400 activities": (ROWS, 200, 50_000, 400, 2920, 1.3),
    "Wide: 100,000 users over 4 weeks, a million places": (ROWS, 100_000, 10**6, 7, 28, 1.1),
}

if __name__ == "__main__":
    habitus.session()
    for label, shape in SHAPES.items():
        print(f"\n{label}; {shape[0]:,} rows\n\n| Work | Seconds |\n|---|---|", flush=True)
        with scratch() as folder:
            for name, step in steps(records(*shape), Path(folder)):
                print(f"| {name} | {seconds(step):.2f} |", flush=True)
    with scratch() as folder:
        one_file_a_user(Path(folder))
