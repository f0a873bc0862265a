"""Which coordinates are possible."""

from habitus.native.shared.jit import Flags, Floats


def are_possible(lat: Floats, lon: Floats) -> Flags:
    """Whether each (lat, lon) is in range and not (0, 0), which devices write for no position."""
    possible: Flags = (abs(lat) <= 90) & (abs(lon) <= 180) & ((lat != 0) | (lon != 0))
    return possible
