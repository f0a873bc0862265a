"""Places and day shapes in everyday words."""

import re

_KNOWN = {
    "A": "one place only",
    "AB": "from one place to another",
    "AB,BA": "there and back",
    "AB,AC,BA": "there and back, and one move more",
    "AB,BA,CA": "one move, then there and back",
    "AB,AC,BA,CA": "out and back twice from one base",
}


def place_name(place_id: str, category: str | None = None) -> str:
    """A place's name for the reader, with its category if it has one.

    An id that is a number or a hexadecimal code says little, so the category comes first, and a
    long code is shortened to its last six characters.
    """
    if not re.fullmatch("[0-9a-f-]*[0-9][0-9a-f-]*", place_id):
        return f"{place_id} ({category})" if category else place_id
    code = f"…{place_id.rstrip('f')[-6:]}" if len(place_id) > 14 else place_id
    return f"{category} (place {code})" if category else f"place {code}"


def in_words(shape: str, places: int, edges: int | None) -> str:
    """A shape of `day_shapes` in words: `AB,BA` is "there and back"."""
    if shape in _KNOWN or edges is None:
        return _KNOWN.get(shape, shape)
    moves = shape.split(",")
    is_simple = all(len({move[end] for move in moves}) == edges for end in (0, 1))
    if is_simple and edges <= places:
        return (
            f"a round of {places} places"
            if edges == places
            else f"through {places} places in a row"
        )
    return f"{edges} moves among {places} places"
