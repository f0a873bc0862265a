"""This checkout beside the released commit, as whole processes, each installed afresh by `make`."""

import os
import shutil
import statistics
import subprocess
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from benchmarks.harness import PHOENIX, SCALE, command, faster, heading, scratch
from habitus.udfs.synth import visits as city

RELEASED = "6105c90"
ROOT = Path(__file__).parents[1]
ROUNDS = 3


def check_out(revision: str, folder: Path) -> None:
    folder.mkdir()
    archive = subprocess.run(
        ["git", "archive", revision], cwd=ROOT, capture_output=True, check=True
    )
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)


def write_taps(path: Path, users: int, quoting: str) -> int:
    population = city.Population(users, 28, 0)
    people = pa.table({"id": range(users)}).to_batches(5000)
    taps = pa.Table.from_batches(city.taps(batch, population) for batch in people)
    taps = taps.set_column(1, "tap_time", taps["tap_time"].cast(pa.timestamp("s", "UTC")))
    pyarrow.csv.write_csv(taps, path, pyarrow.csv.WriteOptions(quoting_style=quoting))
    return len(taps)


def ingest(checkout: Path, source: Path, variables: dict[str, str]) -> float:
    lake = checkout / "ingested"
    shutil.rmtree(lake, ignore_errors=True)
    arguments = "ingest", "visits", source, "--lake", lake
    return command(checkout / ".venv/bin/habitus", *arguments, env=variables).seconds


def phoenix(checkout: Path, source: Path, variables: dict[str, str]) -> tuple[float, float]:
    """The seconds of `ingest` and `run` together, and of `show`."""
    lake = checkout / "phoenix"
    shutil.rmtree(lake, ignore_errors=True)
    ingest, run, show = (
        command(checkout / ".venv/bin/habitus", *arguments, "--lake", lake, env=variables).seconds
        for arguments in (["ingest", "visits", source, *PHOENIX], ["run"], ["show", "motifs"])
    )
    return ingest + run, show


os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Users' Python keeps what it compiles.
heading(f"Whole processes with default settings. Other: commit {RELEASED}.")
with scratch() as folder:
    checkouts = {Path(folder, "ours"): "HEAD", Path(folder, "released"): RELEASED}
    # A cache folder of its own has each fetch its packages and jars, and compile its kernels.
    variables = {each: os.environ | {"XDG_CACHE_HOME": f"{each}-cache"} for each in checkouts}
    demos = []
    for checkout, revision in checkouts.items():
        check_out(revision, checkout)
        demos.append(command("make", "demo", cwd=checkout, env=variables[checkout]).seconds)
    faster("a first `make demo`: installing, compiling and running", *demos, 2)

    taps, many = Path(folder, "taps.csv"), round(200_000 * SCALE)
    for users, quoting, times, target in (
        (20, "none", ROUNDS, 5),
        (many, "none", 1, 3),
        (many, "needed", 1, 3),
    ):
        count = write_taps(taps, users, quoting)
        turns = [[ingest(each, taps, variables[each]) for each in checkouts] for _ in range(times)]
        work = f"`ingest` of a CSV of {count:,} rows{', with text in quotes' * (quoting != 'none')}"
        faster(work, *map(statistics.median, zip(*turns, strict=True)), target)

    if real_data := os.environ.get("HABITUS_REAL_DATA"):
        source = Path(real_data).resolve() / "foursquare_phoenix"
        # The two take turns, so that a slow spell of the machine falls on both.
        rounds = [
            [phoenix(each, source, variables[each]) for each in checkouts] for _ in range(ROUNDS)
        ]
        for at, (work, target) in enumerate(
            (("Phoenix, `ingest` and `run`", 6), ("`show motifs`", 10))
        ):
            medians = (statistics.median(each[side][at] for each in rounds) for side in (0, 1))
            faster(f"{work}, the median of {ROUNDS}", *medians, target)
