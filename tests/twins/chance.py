"""What chance may do, by listing every outcome; and the changes to rows that keep it honest."""

from itertools import combinations, pairwise, permutations


def repeats(sequence):
    return sum(a == b for a, b in pairwise(sequence))


def orders_with_as_many_repeats(sequence):
    return {order for order in permutations(sequence) if repeats(order) == repeats(sequence)}


def crossings(days):
    """All that days can become by swapping beginnings or ends where their activities agree."""
    found, waiting = {tuple(days)}, [tuple(days)]
    while waiting:
        state = waiting.pop()
        for i, j in combinations(range(len(state)), 2):
            a, b = state[i], state[j]
            for n in range(1, min(len(a), len(b))):
                swaps = []
                if a[n] == b[n]:
                    swaps.append((b[:n] + a[n:], a[:n] + b[n:]))
                if a[-n - 1] == b[-n - 1]:
                    swaps.append((a[:-n] + b[-n:], b[:-n] + a[-n:]))
                for new_a, new_b in swaps:
                    changed = (*state[:i], new_a, *state[i + 1 : j], new_b, *state[j + 1 :])
                    if changed not in found:
                        found.add(changed)
                        waiting.append(changed)
    return found


def p_of_run(met, run, days, share_of_search):
    """Deal the pair's meetings in every way over its stretch of equally likely days.

    The share of the deals that hold the run is multiplied by the places where it could have been.
    """
    gap = (met[-1] - met[0]) // (len(met) - 1)
    stretch = range(max(met[0] - gap, 0), min(met[-1] + gap + 1, days))
    deals = list(combinations(stretch, len(met)))
    holding = sum(set(run) <= set(deal) for deal in deals)
    places = sum(first + run[-1] - run[0] in stretch for first in stretch)
    return holding / len(deals) * places / share_of_search


def longest_runs(met, period, min_support):
    runs = []
    for first in met:
        run = [first]
        while run[-1] + period in met:
            run.append(run[-1] + period)
        if first - period not in met and len(run) >= min_support:
            runs.append(run)
    return runs


def bulk(days, gap_days=90, share=0.01):
    """The first and last day that are not stray, from each row's day."""

    def is_cut_off(day, side):
        """Whether some long gap has the day, and few other rows, on this side of it."""
        for early, late in pairwise(sorted(set(days))):
            beyond = [d for d in days if (d <= early if side == "before" else d >= late)]
            if late - early - 1 > gap_days and day in beyond and len(beyond) < share * len(days):
                return True
        return False

    kept = [day for day in set(days) if not (is_cut_off(day, "before") or is_cut_off(day, "after"))]
    return min(kept), max(kept)


def joined_taps(taps):
    """The places of (place, direction) taps, less each entry where the last tap was an exit."""
    return [
        place
        for at, (place, direction) in enumerate(taps)
        if not (at and direction == "entry" and taps[at - 1] == (place, "exit"))
    ]
