"""This checkout beside the released commit, as whole processes."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import (
    PHOENIX,
    SCALE,
    UV,
    Cost,
    both,
    command,
    faster,
    heading,
    memory,
    scratch,
)
from benchmarks.inputs import CARDS, DAYS, FOUR_JOBS, contact_logs, row_count, synthetic
from habitus.udfs.synth import visits as city

# Its pinned libraries have no builds for a later Python.
RELEASED, RELEASED_PYTHON = "6105c90", "3.11"
ROOT = Path(__file__).parents[1]


@dataclass(frozen=True)
class Checkout:
    """An installed version of habitus, with a lake of its own."""

    folder: Path
    lake: Path

    def habitus(self, *arguments: object) -> Cost:
        return command(self.folder / ".venv/bin/habitus", *arguments, "--lake", self.lake)

    def ingest_anew(self, kind: str, *arguments: object) -> Cost:
        shutil.rmtree(self.lake, ignore_errors=True)
        return self.habitus("ingest", kind, *arguments)


def install_released(folder: Path) -> Checkout:
    """Its demo fetches its jars and compiles its kernels, as this checkout's has done."""
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASED], cwd=ROOT)
    subprocess.run(["tar", "-x"], cwd=folder, input=archive, check=True)
    command("make", "install", "demo", f"PYTHON={released_python()}", cwd=folder)
    return Checkout(folder, folder / "lake")


def write_taps(path: Path, users: int, quoting: str) -> int:
    population = city.Population(users, DAYS, 0)
    people = pa.table({"id": range(users)}).to_batches(5000)
    taps = pa.Table.from_batches(city.taps(batch, population) for batch in people)
    taps = taps.set_column(1, "tap_time", taps["tap_time"].cast(pa.timestamp("s", "UTC")))
    pyarrow.csv.write_csv(taps, path, pyarrow.csv.WriteOptions(quoting_style=quoting))
    return len(taps)


def csv_files(sides: list[Checkout], folder: Path) -> None:
    taps = folder / "taps.csv"
    for users, quoting, target in (20, "none", 5), (round(200_000 * SCALE), "needed", 3):
        work = f"`ingest` of a CSV of {write_taps(taps, users, quoting):,} rows"
        faster(work, *(each.ingest_anew("visits", taps).seconds for each in sides), target)


def phoenix(sides: list[Checkout], source: Path) -> None:
    costs = (
        both(each.ingest_anew("visits", source, *PHOENIX), each.habitus("run")) for each in sides
    )
    faster("Phoenix, `ingest` and `run`", *(cost.seconds for cost in costs), 5)
    faster("`show motifs`", *(each.habitus("show", "motifs").seconds for each in sides), 10)


def underground(ours: Checkout, released: Checkout, folder: Path) -> None:
    taps = synthetic("taps", CARDS, DAYS, folder / "taps")
    work = f"{row_count(taps):,} taps, `ingest` and"
    theirs = both(released.ingest_anew("visits", taps), released.habitus("run")).seconds
    four = both(ours.ingest_anew("visits", taps), ours.habitus("run", *FOUR_JOBS))
    faster(f"{work} four jobs", four.seconds, theirs, 3)
    every_job = both(four, ours.habitus("run"))
    faster(f"{work} every job, against the released four", every_job.seconds, theirs, 2)
    memory(f"{work} every job", every_job, 8)
    spark = "--engine", "spark"
    four = both(ours.ingest_anew("visits", taps, *spark), ours.habitus("run", *FOUR_JOBS, *spark))
    faster(f"{work} four jobs, on Spark", four.seconds, theirs, 1.3)


def encounters_and_usage(sides: list[Checkout], folder: Path) -> None:
    users = round(200_000 * SCALE)
    inputs = [("encounters", *each) for each in contact_logs(folder).items()]
    inputs += [("usage", f"{users:,} users", synthetic("usage", users, 3, folder / "usage"))]
    for kind, label, source in inputs:
        for each in sides:
            each.ingest_anew(kind, source)
        ours, theirs = (each.habitus(kind) for each in sides)
        faster(f"`{kind}`, {label}", ours.seconds, theirs.seconds, 2)
        memory(f"`{kind}`, {label}", ours, 8)


def released_python() -> str:
    """uv fetches it if the machine has none."""
    script = "import sys; print(sys._base_executable)"
    found = (
        UV,
        "run",
        "--quiet",
        "--no-project",
        "--python",
        RELEASED_PYTHON,
        "python",
        "-c",
        script,
    )
    return subprocess.check_output(found, text=True, cwd="/").strip()


if __name__ == "__main__":
    heading(f"Whole processes with default settings. Other: commit {RELEASED}.")
    with scratch() as name:
        root = Path(name)
        pair = [Checkout(ROOT, root / "lake"), install_released(root / "released")]
        csv_files(pair, root)
        if real_data := os.environ.get("HABITUS_REAL_DATA"):
            phoenix(pair, Path(real_data).resolve() / "foursquare_phoenix")
        underground(*pair, root)
        encounters_and_usage(pair, root)
