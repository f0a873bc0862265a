"""What the predictability tables show, in words."""

from collections.abc import Iterator

import numpy as np
from pyspark.sql import functions as F

from habitus.model.wording import counted
from habitus.native.predictability.wavelets import whole_cycles
from habitus.pipeline.context import Frames


def findings(tables: Frames) -> Iterator[str]:
    medians = (F.median(pi) for pi in ("pi_lz", "pi_lz_shuffled", "pi_shannon"))
    scored = tables["predictability"].where(F.col("pi_lz").isNotNull())
    users, lz, shuffled, shannon = scored.agg(F.count("*"), *medians).collect()[0]
    if not users:
        return
    yield (
        f"{counted(users, 'user has', 'users have')} enough visits. Their median predictability "
        f"is {lz:.3f} from the order of their visits ({shuffled:.3f} when shuffled), and "
        f"{shannon:.3f} from frequencies alone."
    )
    yield from _rhythms(tables)
    if (fit := tables["predictability_regression"].first()) and fit.r2 is not None:
        yield f"Activity shares explain R² = {fit.r2:.2f} of it ({fit.r2_cv:.2f} cross-validated)."


def _rhythms(tables: Frames) -> Iterator[str]:
    spectrum = tables["predictability_spectrum"].where(F.col("segment") == "all")
    peak = spectrum.where("significant").orderBy(F.desc("power")).first()
    if peak:
        hours = whole_cycles(np.array(peak.period_hours))
        yield (
            f"The week's strongest significant rhythm is near {hours:.0f} hours; the "
            f"shuffled baseline has {peak.power_shuffled / peak.power:.0%} of its power."
        )
    else:
        yield "The weekly timeline has no significant rhythm."
    counts = F.count("*"), F.count_if("significant")
    tested, rhythmic = tables["predictability_rhythms"].agg(*counts).collect()[0]
    if tested:
        yield (
            f"Of {counted(tested, 'user')} with enough scored hours, "
            f"{counted(rhythmic, 'has', 'have')} a rhythm of their own."
        )
    else:
        yield "No user has enough scored hours for a rhythm (predictability.min_rhythm_slots)."
