"""The encounters job on a small dense network and on a large sparse one."""

from pathlib import Path

from benchmarks.harness import floor, habitus, heading, memory, scratch, slower
from benchmarks.inputs import contact_logs

heading("`habitus encounters` as a whole process. Other: the floor, repartitioning by pair.")
with scratch() as folder:
    for label, log in contact_logs(Path(folder)).items():
        least = floor("parquet", log, log.with_suffix(".floor"), "user_a", "user_b")
        habitus("ingest", "encounters", log, "--lake", log.with_suffix(".lake"))
        ours = habitus("encounters", "--lake", log.with_suffix(".lake"))
        slower(label, ours.seconds, least.seconds, 3)
        memory(label, ours, 8)
