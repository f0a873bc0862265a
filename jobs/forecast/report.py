"""The forecast."""

from collections.abc import Iterator

from habitus.jobs.shared.section import Chart, Source

TITLE = "The next place"
ABOUT = "Each visit is guessed from the visits before it."


def charts(source: Source) -> Iterator[Chart]:
    return iter(())
