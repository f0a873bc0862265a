"""`python -m benchmarks [NAME]...` runs each benchmark in a process of its own."""

import os
import subprocess
import sys
import time

from benchmarks.harness import habitus, scratch

NAMES = (
    "release",
    "in_memory",
    "movement",
    "forecast",
    "risk",
    "jobs",
    "underground",
    "shapes",
    "calibration",
)

if unknown := [name for name in sys.argv[1:] if name not in NAMES]:
    sys.exit(f"There is no benchmark {unknown[0]}; choose from {', '.join(NAMES)}.")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # Users' Python keeps what it compiles.
with scratch() as folder:  # Jars are fetched and kernels compiled once for each machine.
    for engine in "embedded", "spark":
        habitus("demo", "--users", 200, "--out", f"{folder}/{engine}", "--engine", engine)
failed = []
for name in sys.argv[1:] or NAMES:
    start = time.perf_counter()
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"]).returncode:
        failed.append(name)
    print(f"\n`{name}` took {(time.perf_counter() - start) / 60:.0f} minutes.", flush=True)
if failed:
    sys.exit(f"These benchmarks failed: {', '.join(failed)}.")
