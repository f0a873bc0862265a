"""When people travel."""

from collections.abc import Iterator

from habitus.jobs.shared.section import Chart, Source

TITLE = "Where people go"
ABOUT = "A trip is a move from one place to the next."


def charts(source: Source) -> Iterator[Chart]:
    return iter(())
