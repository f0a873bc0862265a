"""What the regularity job found, in words."""

from collections.abc import Iterator

from habitus.jobs.regularity.chance import TIMING
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.jobs.shared.sentences import descriptive, fewest, tested, with_interval
from habitus.jobs.shared.statistics import share_of
from habitus.model.findings import Finding
from habitus.model.wording import people, percent
from habitus.pipeline.context import Context, Frames

_CLEAR_GAP = 0.1


def findings(tables: Frames, context: Context) -> Iterator[Finding]:
    settings = context.settings[RegularitySettings]
    window = {1: "day", 7: "week"}.get(settings.window_days, f"{settings.window_days} days")
    evidence = context.evidence.get(TIMING)
    is_slight = (
        context.is_above_chance(TIMING)
        and evidence
        and evidence.chance - evidence.value < _CLEAR_GAP
    )
    yield tested(
        TIMING,
        context,
        claim=f"people visit their places at the same times each {window}"
        + ", though only a little more than by chance" * bool(is_slight),
        figures=lambda found: (
            f"irregularity, which is 0 for clockwork, is {with_interval(found, '{:.2f}'.format)}, "
            f"against {found.chance:.2f} for random times with the same daily cycle"
        ),
        needs=f"with {settings.min_window_visits} visits to one place each {window} of a period",
    )
    if context.is_above_chance(TIMING) and (total := tables["regularity_summary"].first()):
        share = share_of(total.very_regular_user_share, total.users)
        text = (
            f"Of the {people(total.users)} who keep returning to a place, {percent(share.value)} "
            f"visit one very regularly, with an irregularity of {settings.very_regular:g} or less."
        )
        behind = fewest(total.users, share.value * total.users)
        yield descriptive("regularity.very_regular", text, behind, share)
