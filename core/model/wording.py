"""Numbers in sentences."""


def counted(number: int, one: str, many: str | None = None) -> str:
    """`1 row` or `1,200 rows`. `many` is the plural, where that is not `one` with an s."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
