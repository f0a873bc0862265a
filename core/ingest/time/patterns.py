"""The patterns that `--time-format` takes."""

import re

from habitus.model.errors import HabitusError

_JAVA_LETTERS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "M": "%m",
    "d": "%d",
    "EEEE": "%A",
    "E": "%a",
    "H": "%H",
    "h": "%I",
    "m": "%M",
    "s": "%S",
    "S": "%f",
    "a": "%p",
    "X": "%z",
    "Z": "%z",
    "x": "%z",
}


def strftime_format(pattern: str) -> str:
    """A pattern in strftime's notation, given in that or in Spark's (`dd/MM/yyyy HH:mm`)."""
    if "%" in pattern:
        return pattern

    def translate(match: re.Match[str]) -> str:
        letters = match[0]
        if letters.startswith("'"):
            return letters.strip("'")
        return _JAVA_LETTERS.get(letters) or _JAVA_LETTERS.get(letters[0], letters)

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, pattern)


def checked_format(pattern: str) -> str:
    """`strftime_format`, or an error if it cannot describe a time."""
    translated = strftime_format(pattern)
    directives = re.findall("%(.?)", translated.replace("%%", ""))
    if (
        len(set(directives)) < len(directives)
        or set(directives) - set("aAbBdfHIjmMpSyYzZ")
        or not set(directives) & set("dHIj")
    ):
        raise HabitusError(
            f"--time-format cannot be {pattern!r}; write it like '%d/%m/%Y %H:%M:%S', with each "
            "part once."
        )
    return translated
