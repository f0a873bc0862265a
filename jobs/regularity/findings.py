"""What the regularity tables show, in words."""

from collections.abc import Iterator

from habitus.model.wording import counted
from habitus.pipeline.context import Frames


def findings(tables: Frames) -> Iterator[str]:
    if total := tables["regularity_summary"].first():
        yield (
            f"In {counted(total.chronologies, 'chronology', 'chronologies')} of "
            f"{counted(total.users, 'user')} the mean irregularity is {total.irregularity:.3f}; "
            f"random times would score {total.irregularity_random:.3f}."
        )
        yield (
            f"{total.very_regular_share:.1%} are very regular, and "
            f"{total.very_regular_user_share:.1%} of these users have such a place."
        )
