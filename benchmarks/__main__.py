"""`python -m benchmarks [NAME]...` runs each benchmark in a process of its own."""

import subprocess
import sys

from benchmarks.harness import habitus, scratch

NAMES = (
    "release",
    "in_memory",
    "movement",
    "forecast",
    "risk",
    "jobs",
    "encounters",
    "usage",
    "underground",
    "shapes",
    "calibration",
)

if unknown := [name for name in sys.argv[1:] if name not in NAMES]:
    sys.exit(f"There is no benchmark {unknown[0]}; choose from {', '.join(NAMES)}.")
with scratch() as folder:  # Jars are fetched and kernels compiled once for each machine.
    for engine in "embedded", "spark":
        habitus("demo", "--users", 200, "--out", f"{folder}/{engine}", "--engine", engine)
for name in sys.argv[1:] or NAMES:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
