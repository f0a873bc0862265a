"""Pairs each entry with the exit that follows it: taps in and out, or contacts up and down."""

import numpy as np

from habitus.native.shared.jit import Flags, Ints, kernel


@kernel
def exits_of_entries(group: Ints, time_us: Ints, is_exit: Flags, max_gap_us: int) -> Ints:
    """For each entry, the position of its exit; -1 for an unpaired entry, and for every exit.

    An entry's exit is the next event of its group (a user or a pair of users), if that is an exit
    at most `max_gap_us` later. The arrays have one element for each event, sorted by group, time
    and `is_exit`. Of an entry and an exit at one instant, the exit is taken first if it closes an
    earlier entry. O(n).
    """
    exits = np.full(len(group), -1, np.int64)
    waiting, at = -1, 0
    while at < len(group):
        if waiting >= 0 and (
            group[at] != group[waiting] or time_us[at] - time_us[waiting] > max_gap_us
        ):
            waiting = -1
        after = min(at + 1, len(group) - 1)
        at_once = group[after] == group[at] and time_us[after] == time_us[at]
        if is_exit[at]:
            if waiting >= 0:
                exits[waiting] = at
            waiting = -1
        elif waiting >= 0 and at_once and is_exit[after]:
            exits[waiting], waiting = after, at
            at += 1
        else:
            waiting = at
        at += 1
    return exits
