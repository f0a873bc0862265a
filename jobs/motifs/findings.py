"""What the motif tables show, in words."""

from collections.abc import Iterator

from pyspark.sql import functions as F

from habitus.model.wording import counted
from habitus.pipeline.context import Frames

_LISTED = 3


def findings(tables: Frames) -> Iterator[str]:
    topologies = tables["motif_topologies"].collect()
    if not topologies:
        return
    motifs = tables["motifs"]
    days = max(row.eligible_days for row in topologies)
    count = sum(row.motifs for row in topologies)
    yield (
        f"{days:,} days hold {counted(count, 'motif')} in "
        f"{counted(len(topologies), 'topology', 'topologies')}."
    )
    commonest = motifs.where(F.col("motif_id") <= _LISTED).collect()
    listed = "; ".join(f"{row.motif} ({row.days:,} days)" for row in sorted(commonest))
    yield f"The commonest: {listed}."
    longer = motifs.where(F.col("sequential") & (F.col("topology") != "AB"))
    if top := longer.orderBy("motif_id").first():
        yield (
            f"The commonest longer sequence is {top.motif}: {top.days:,} days, {top.lift:.1f} "
            "times what its single steps explain."
        )
