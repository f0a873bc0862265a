"""The risk."""

from collections.abc import Iterator

from habitus.jobs.shared.section import Chart, Source

TITLE = "Risk"
ABOUT = "How few known visits single someone out."


def charts(source: Source) -> Iterator[Chart]:
    return iter(())
