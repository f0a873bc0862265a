"""This checkout beside the released commit, as whole processes, each installed afresh by `make`."""

import os
import shutil
import statistics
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
ROUNDS = 3


@dataclass(frozen=True)
class Checkout:
    """A revision with a lake, and with a cache of its own for packages, jars and kernels."""

    folder: Path

    def install(self, revision: str, *make_options: str) -> Cost:
        """Check it out, and run its first `make demo`."""
        self.folder.mkdir()
        archive = subprocess.check_output(["git", "archive", revision], cwd=ROOT)
        subprocess.run(["tar", "-x"], cwd=self.folder, input=archive, check=True)
        return self._command("make", "demo", *make_options)

    def habitus(self, *arguments: object) -> Cost:
        return self._command(self.folder / ".venv/bin/habitus", *arguments, "--lake", "lake")

    def ingest_anew(self, kind: str, *arguments: object) -> Cost:
        shutil.rmtree(self.folder / "lake", ignore_errors=True)
        return self.habitus("ingest", kind, *arguments)

    def _command(self, *arguments: object) -> Cost:
        variables = os.environ | {"XDG_CACHE_HOME": f"{self.folder}-cache"}
        return command(*arguments, cwd=self.folder, env=variables)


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
    def ingest_run_and_show(side: Checkout) -> tuple[float, float]:
        whole = both(side.ingest_anew("visits", source, *PHOENIX), side.habitus("run"))
        return whole.seconds, side.habitus("show", "motifs").seconds

    # The two take turns, so that a slow spell of the machine falls on both.
    rounds = [[*map(ingest_run_and_show, sides)] for _ in range(ROUNDS)]
    for at, (work, target) in enumerate(
        (("Phoenix, `ingest` and `run`", 5), ("`show motifs`", 10))
    ):
        medians = (statistics.median(each[side][at] for each in rounds) for side in (0, 1))
        faster(f"{work}, the median of {ROUNDS}", *medians, target)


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
    ours.ingest_anew("visits", folder / "taps.csv", *spark, "--dry-run")  # It fetches the jars.
    four = both(ours.ingest_anew("visits", taps, *spark), ours.habitus("run", *FOUR_JOBS, *spark))
    faster(f"{work} four jobs, on Spark", four.seconds, theirs, 1.3)


def encounters_and_usage(sides: list[Checkout], folder: Path) -> None:
    users = round(200_000 * SCALE)
    inputs = [("encounters", *each) for each in contact_logs(folder).items()]
    inputs += [("usage", f"{users:,} users", synthetic("usage", users, 3, folder / "usage"))]
    for kind, label, source in inputs:
        for each in sides:
            each.ingest_anew(kind, source)
        faster(f"`{kind}`, {label}", *(each.habitus(kind).seconds for each in sides), 2)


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
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Users' Python keeps what it compiles.
    heading(f"Whole processes with default settings. Other: commit {RELEASED}.")
    with scratch() as name:
        root = Path(name)
        pair = [Checkout(root / "ours"), Checkout(root / "released")]
        demos = pair[0].install("HEAD"), pair[1].install(RELEASED, f"PYTHON={released_python()}")
        faster(
            "a first `make demo`: installing, compiling and running",
            *(each.seconds for each in demos),
            None,
        )
        csv_files(pair, root)
        if real_data := os.environ.get("HABITUS_REAL_DATA"):
            phoenix(pair, Path(real_data).resolve() / "foursquare_phoenix")
        underground(*pair, root)
        encounters_and_usage(pair, root)
