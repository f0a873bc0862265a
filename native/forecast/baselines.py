"""Two baseline guesses of the next place. Ties go to the most recently visited place."""

import numpy as np

from habitus.native.shared.arrays import longest
from habitus.native.shared.jit import Ints, as_int, kernel

_NONE = -1
# The columns of two tables. `steps` is a hash table that counts the steps from one place to the
# next. `places` links each place to its commonest successors (_FIRST_TIED, then _NEXT_TIED), and
# links all places in order of their latest visit (_EARLIER and _LATER).
_FROM, _TO, _STEPS, _NEXT_TIED = range(4)
_VISITS, _SEEN_AT, _MOST_STEPS, _FIRST_TIED, _EARLIER, _LATER = range(6)


@kernel
def _row_of(steps: Ints, mask: int, origin: int, destination: int) -> int:
    """The row of a step in a hash table, or the empty row that it would take."""
    row = ((origin * 0x3C6EF372 + destination) * 0x4F1BBCDD >> 24) & mask
    while steps[row, _STEPS] and (steps[row, _FROM] != origin or steps[row, _TO] != destination):
        row = (row + 1) & mask
    return row


@kernel
def _commonest_successor(steps: Ints, mask: int, places: Ints, last: int) -> int:
    """The place that has most often followed `last`, the most recently visited on a tie; or -1.

    Two searches take turns, and the first to finish gives the answer. One goes through all the tied
    successors. The other goes back through the places from the most recently visited, until it
    meets a tied successor.
    """
    tied, recent, best = places[last, _FIRST_TIED], last, _NONE
    while tied != _NONE:
        if best == _NONE or places[steps[tied, _TO], _SEEN_AT] > places[best, _SEEN_AT]:
            best = steps[tied, _TO]
        tied = steps[tied, _NEXT_TIED]
        if tied != _NONE:
            if steps[_row_of(steps, mask, last, recent), _STEPS] == places[last, _MOST_STEPS]:
                return recent
            recent = places[recent, _EARLIER]
    return best


@kernel
def plain_guesses(place: Ints, bounds: Ints) -> tuple[Ints, Ints]:
    """For each visit, the most visited place so far, and the previous place's commonest successor.

    If the previous place has no successor yet, the second guess is the same as the first. Each
    user's places are numbered from 0 in order of first visit, and their first visit gets -1 for
    both guesses. O(n), plus the searches among tied successors.
    """
    favourite, markov = np.full(len(place), _NONE, np.int32), np.full(len(place), _NONE, np.int32)
    steps = np.empty((4 * longest(bounds) + 4, 4), np.int32)
    places = np.empty((place.max() + 1 if len(place) else 0, 6), np.int32)
    for u in range(len(bounds) - 1):
        mask, known, best, last = 1, 0, 0, _NONE
        while mask < 2 * (bounds[u + 1] - bounds[u]):
            mask = 2 * mask + 1
        steps[: mask + 1, _STEPS] = 0
        for i in range(bounds[u], bounds[u + 1]):
            here = as_int(place[i])
            if here == known:
                places[here, _VISITS] = places[here, _MOST_STEPS] = 0
                places[here, _FIRST_TIED] = places[here, _EARLIER] = places[here, _LATER] = _NONE
                known += 1
            if last != _NONE:
                successor = _commonest_successor(steps, mask, places, last)
                favourite[i], markov[i] = best, best if successor == _NONE else successor
                row = _row_of(steps, mask, last, here)
                steps[row, _FROM], steps[row, _TO] = last, here
                steps[row, _STEPS] += 1
                if steps[row, _STEPS] > places[last, _MOST_STEPS]:
                    places[last, _MOST_STEPS], places[last, _FIRST_TIED] = steps[row, _STEPS], _NONE
                if steps[row, _STEPS] == places[last, _MOST_STEPS]:
                    steps[row, _NEXT_TIED] = places[last, _FIRST_TIED]
                    places[last, _FIRST_TIED] = row
            if last not in (_NONE, here):  # Move the place to the end of the list by recency.
                earlier, later = places[here, _EARLIER], places[here, _LATER]
                if earlier != _NONE:
                    places[earlier, _LATER] = later
                if later != _NONE:
                    places[later, _EARLIER] = earlier
                places[here, _EARLIER], places[here, _LATER], places[last, _LATER] = (
                    last,
                    _NONE,
                    here,
                )
            places[here, _VISITS], places[here, _SEEN_AT] = places[here, _VISITS] + 1, i
            best, last = here if places[here, _VISITS] >= places[best, _VISITS] else best, here
    return favourite, markov
