"""Refuses values that would be misread, and says what was read in a way that may surprise."""

import re
from collections.abc import Iterator

from habitus.ingest.read.census import Census
from habitus.ingest.read.formats.delimited import Delimited
from habitus.model.errors import HabitusError
from habitus.model.wording import counted
from habitus.udfs.ingest.labels import MARKER, ROUNDED
from habitus.udfs.ingest.records import IDS
from habitus.udfs.ingest.signs import Sign


def refuse_doubtful_values(census: Census) -> None:
    """Raise on values that would be misread.

    These are rounded ids, ids such as -1, coordinates that are mostly swapped, and durations that
    are too long to be in seconds.
    """

    def an_id(sign: Sign, pattern: str, usual: str) -> str:
        """The text "ID in PATH" for a record that has `sign`.

        `usual` is shown if no id matches `pattern`, as when ids have become pseudonyms.
        """
        texts = census.texts_of_one(sign)
        found = (texts[field] for field in IDS if field in texts)
        value = next((each for each in found if re.search(pattern.strip("^$"), each)), usual)
        return f"{value} in {census.first_path(sign)}".lstrip()

    if census.count(Sign.ROUNDED_ID):
        example = an_id(Sign.ROUNDED_ID, ROUNDED, "")
        raise HabitusError(
            f"The id {example} has been rounded, as a spreadsheet rounds long numbers, so "
            "different ids would become one; export the data again with that column as text."
        )
    for what, marker, negative in (
        ("user", Sign.MARKER_USER, Sign.NEGATIVE_USER),
        ("place", Sign.MARKER_PLACE, Sign.NEGATIVE_PLACE),
    ):
        if census.count(marker) and not census.count(negative):
            example = an_id(marker, f"(?<![^+]){MARKER.strip('^$')}(?![^+])", "-1")
            raise HabitusError(
                f"The {what} {example} may mean that there is none, as the other ids are not "
                f"negative; give --missing {example.partition(' ')[0]} if so, or --missing '' to "
                "keep such ids."
            )
    if census.count(Sign.SWAPPED) > max(census.count(Sign.LOCATED), 1):
        example = census.example(Sign.SWAPPED, "lat", "lon")
        raise HabitusError(
            f"Most coordinates are impossible, such as {example} "
            f"in {census.first_path(Sign.SWAPPED)}; lat and lon may be swapped, so check --map "
            "lat= and --map lon=."
        )
    if census.count(Sign.DURATION_OVER_A_YEAR):
        raise HabitusError(
            f"The duration {census.example(Sign.DURATION_OVER_A_YEAR, 'duration')} cannot be in "
            "seconds; state the unit, as in --unit duration=milliseconds."
        )


def remarks(census: Census) -> Iterator[str]:
    """Notes on what was skipped or reinterpreted. They hold counts, never values from the data."""
    formats = [source.format for source in census.sources]
    if titles := sum(form.titles for form in formats if isinstance(form, Delimited)):
        yield f"Passed over {counted(titles, 'line')} of titles or comments above the rows."
    sentences = {
        Sign.SPANS_LINES: "A quoted field spans several lines in {}.",
        Sign.MISSING_WORD: "Took a word such as NULL or NA for a missing value in {}; "
        "--missing '' keeps such words.",
        Sign.STATED_MISSING: "Found a --missing value in {}.",
        Sign.FLOAT_ID: "Read an id such as 7.0 as 7 in {}.",
        Sign.SWAPPED: "lat and lon may be swapped in {}.",
    }
    for sign, sentence in sentences.items():
        if count := census.count(sign):
            yield sentence.format(counted(count, "row"))
