"""Infers the type of each attribute (a column of the table `users`) from all its text values."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import with_columns


class Reading(NamedTuple):
    """One way to read an attribute's texts as values of the Spark type `type`.

    It applies if every value matches `pattern` and at least one matches `proof`, a pattern that
    rules out rival readings: 31/01/2012 proves that the day comes first.
    """

    type: str
    pattern: str
    # Turns the text as written into a value that can be cast to `type`.
    read: Callable[[Column], Column]
    proof: str = "."


# Digits with a leading zero, or more than 15 of them, are a code and stay text. So does a value
# such as 5E12, whose exponent has neither a sign nor a decimal point before it.
_WHOLE = r"-?(0|[1-9][0-9]{0,14})"
_MONTHS = "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"
_MONTH = f"((?i:{'|'.join(_MONTHS)}))[a-z]*"
_YEAR, _SMALL, _OVER_12 = "([0-9]{4})", "([0-9]{1,2})", "(1[3-9]|[23][0-9])"
_MIDNIGHT = r"(?: 0?0:00(?::00(?:\.0+)?)?)?"


def _number(thousands: str, point: str, proof: str) -> Reading:
    """A reading of numbers with the decimal mark `point`.

    Any character of `thousands` may separate the groups of three digits.
    """
    grouped = rf"-?[1-9][0-9]{{0,2}}([{thousands}][0-9]{{3}}){{1,4}}"
    return Reading(
        "double",
        rf"({_WHOLE}|{grouped})([{point}][0-9]+)?",
        lambda text: F.translate(text, point + thousands, "."),
        proof,
    )


def _date(pattern: str, order: str, proof: str = ".") -> Reading:
    """A reading of dates. `order`, such as "dmy", says what the pattern's three groups hold."""

    def as_iso(text: Column) -> Column:
        year, month, day = (F.regexp_extract(text, pattern, order.index(at) + 1) for at in "ymd")
        if _MONTH in pattern:
            month = F.array_position(F.array(*map(F.lit, _MONTHS)), F.lower(month)).cast("string")
        return F.concat(year, F.lit("-"), F.lpad(month, 2, "0"), F.lit("-"), F.lpad(day, 2, "0"))

    return Reading("date", pattern + _MIDNIGHT, as_iso, proof)


# The first reading that applies is taken. A column that holds only ambiguous values, such as 1,200
# or 03/04/2012, stays text.
_READINGS = (
    Reading("bigint", rf"{_WHOLE}(\.0)?", lambda text: text.try_cast("double")),
    Reading("double", rf"{_WHOLE}(\.[0-9]+([eE][-+]?[0-9]+)?|[eE][-+][0-9]+)?", lambda text: text),
    _number(". \xa0\u202f", ",", proof=",([0-9]{1,2}|[0-9]{4,})$|^-?0,|[. \xa0\u202f].*,"),
    _number(",'", ".", proof=r"\.([0-9]{1,2}|[0-9]{4,})$|,.*[.,]|'"),
    Reading("boolean", "(?i:true|false)", F.lower),
    _date(f"{_YEAR}[-/]{_SMALL}[-/]{_SMALL}", "ymd"),
    _date(f"{_SMALL}[-/.]{_SMALL}[-/.]{_YEAR}", "dmy", proof=rf"^({_OVER_12}|{_SMALL}\.)"),
    _date(f"{_SMALL}[-/]{_SMALL}[-/]{_YEAR}", "mdy", proof=f"[-/]{_OVER_12}[-/]"),
    _date(f"{_SMALL}[- ]{_MONTH}[- ]{_YEAR}", "dmy"),
    _date(f"{_MONTH} {_SMALL},? {_YEAR}", "mdy"),
)
_TEXT = Reading("string", "", lambda text: text)


def readings_of(texts: DataFrame) -> dict[str, Reading]:
    """The reading that applies to each column except user_id; plain text where none does."""

    def fits(text: Column, reading: Reading) -> Column:
        is_valid = reading.read(text).try_cast(reading.type).isNotNull()
        matches = F.when(text.rlike(f"^({reading.pattern})$"), is_valid).otherwise(False)
        is_proven = F.count_if(text.rlike(reading.proof)) > 0
        return is_proven & (F.count_if(matches) == F.count(text))

    if not (names := [name for name in texts.columns if name != "user_id"]):
        return {}
    tests = (F.array(*(fits(F.col(name), each) for each in _READINGS)) for name in names)
    return {
        name: next((each for each, fit in zip(_READINGS, found, strict=True) if fit), _TEXT)
        for name, found in zip(names, texts.agg(*tests).collect()[0], strict=True)
    }


def written_plainly(texts: DataFrame, names: Collection[str]) -> DataFrame:
    """Rewrite the numbers and dates in the columns `names` as Spark prints them.

    They stay text, so 31/01/2012 becomes 2012-01-31. New values then look like stored values cast
    to text, and one reading applies to both.
    """
    readings = readings_of(texts.select("user_id", *(set(names) & set(texts.columns))))
    plain = {name: how.read(F.col(name)).cast(how.type) for name, how in readings.items()}
    return with_columns(texts, {name: value.cast("string") for name, value in plain.items()})
