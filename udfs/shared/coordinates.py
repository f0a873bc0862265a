"""Which coordinates are possible."""

from habitus.native.shared.jit import Flags, Floats


def are_possible(lat: Floats, lon: Floats) -> Flags:
    """Whether each pair is on the globe. (0, 0) is what devices write when they have none."""
    possible: Flags = (abs(lat) <= 90) & (abs(lon) <= 180) & ((lat != 0) | (lon != 0))
    return possible
