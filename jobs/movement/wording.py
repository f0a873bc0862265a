"""Day shapes in everyday words."""

_KNOWN = {
    "A": "one place only",
    "AB": "from one place to another",
    "AB,BA": "there and back",
    "AB,AC,BA": "there and back, and one move more",
    "AB,BA,CA": "one move, then there and back",
    "AB,AC,BA,CA": "out and back twice from one base",
}


def in_words(shape: str, places: int, edges: int | None) -> str:
    """`shape` is as `day_shapes` spells it."""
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
