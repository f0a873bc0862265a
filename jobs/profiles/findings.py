"""What the profiles job found, in words."""

from collections.abc import Iterator

from habitus.jobs.profiles.chance import GROUPS, MAX_SPAN_RATIO, MOVES
from habitus.jobs.profiles.spec import ProfileSettings
from habitus.jobs.shared.sentences import descriptive, share_of_them, tested, with_interval
from habitus.jobs.shared.statistics import share_of
from habitus.model.findings import Finding
from habitus.model.settings import MIN_PEOPLE
from habitus.model.wording import people, percent
from habitus.pipeline.context import Context, Frames

_LISTED = 5


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    settings = context.settings[ProfileSettings]
    yield tested(
        GROUPS,
        context,
        claim="people have lasting mobility profiles",
        figures=lambda found: (
            f"{with_interval(found, percent)} get the same profile from their odd weeks as from "
            f"their even ones, against {percent(found.chance)} with everyone's places shuffled"
        ),
        needs=(
            f"seen in two weeks or more, among {settings.min_users} with {settings.min_visits} "
            "visits"
        ),
    )
    if context.is_above_chance(GROUPS):
        yield from _sizes(tables)
    if context.saved:
        yield tested(
            MOVES,
            context,
            claim="people have changed their profile",
            figures=lambda found: (
                f"{share_of_them(found)} have a different profile than before, and "
                f"{percent(found.chance)} differ even between their own odd and even weeks"
            ),
            needs=(
                "with a profile both times, from spans of two weeks or more of which neither is "
                f"over {MAX_SPAN_RATIO:g} times the other"
            ),
        )


def _sizes(tables: Frames) -> Iterator[Finding]:
    groups = sorted(tables["profile_groups"].collect(), key=lambda row: (-row.users, row.profile))
    profiled = sum(row.users for row in groups)
    if listed := [row for row in groups[:_LISTED] if row.users >= MIN_PEOPLE]:
        shares = ", ".join(f"“{row.profile}” ({row.share:.0%})" for row in listed)
        text = f"Among the {people(profiled)} with a profile, the commonest are {shares}."
        largest = share_of(listed[0].share, profiled)
        yield descriptive("profiles.sizes", text, listed[-1].users, largest)
