"""What the regularity tables show, in words."""

from collections.abc import Iterator

from habitus.jobs.job import Frames


def summarize(tables: Frames) -> Iterator[str]:
    if total := tables["regularity_summary"].first():
        yield (
            f"{total.chronologies:,} chronologies of {total.users:,} users have a mean "
            f"irregularity of {total.irregularity:.3f}; random times would score "
            f"{total.irregularity_random:.3f}."
        )
        yield (
            f"{total.very_regular_share:.1%} are very regular, and "
            f"{total.very_regular_user_share:.1%} of these users have such a place."
        )
