"""Formats numbers for use in sentences."""


def counted(number: int, one: str, many: str | None = None) -> str:
    """`1 row` or `1,200 rows`. `many` is the plural, where that is not `one` with an s."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def people(number: int) -> str:
    return counted(number, "person", "people")


def percent(share: float) -> str:
    """A share as a percentage with one decimal, or with two significant digits if under 1%."""
    return f"{100 * share:.2g}%" if 1e-5 <= abs(share) < 0.00995 else f"{100 * share:z.1f}%"


def points(share: float) -> str:
    """A difference of two shares in percentage points, without the word "points"."""
    return f"{100 * share:z.1f}"


def distance(metres: float) -> str:
    return f"{metres:,.0f} m" if abs(metres) < 999.5 else f"{metres / 1000:,.1f} km"


def amount(value: float, unit: str) -> str:
    """A measure's value, to about three digits."""
    if unit == "share":
        return percent(value)
    if unit == "metres":
        return distance(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:z.3g}"
