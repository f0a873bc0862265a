"""The usage job well beyond its sample size."""

from pathlib import Path

from benchmarks.harness import SCALE, habitus, heading, memory, scratch, slower

heading(
    "`habitus usage` as a whole process: three views of two cohorts. Other: a quarter of the users."
)
costs = []
for users in round(50_000 * SCALE), round(200_000 * SCALE):
    with scratch() as folder:
        rows, lake = Path(folder) / "rows", Path(folder) / "lake"
        habitus("synth", "usage", "--users", users, "--days", 3, "--out", rows)
        habitus("ingest", "usage", rows, "--lake", lake)
        costs.append(habitus("usage", "--lake", lake))
slower(f"{users:,} users", costs[1].seconds, costs[0].seconds, 4)
memory(f"{users:,} users", costs[1], 8)
