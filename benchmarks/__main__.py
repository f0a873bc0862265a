"""`python -m benchmarks [NAME]...` runs each benchmark in a process of its own."""

import subprocess
import sys

NAMES = ("in_memory", "jobs", "csv_ingest", "encounters", "usage", "underground", "shapes")

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"There is no benchmark {name}; choose from {', '.join(NAMES)}.")
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
