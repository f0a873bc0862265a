"""Temporal activity motifs, by listing every choice of a day's edges.

A sequence is a tuple of activities. A candidate or motif is (topology, activities), such as
("AB,BA", ("Home", "Work")). `sequences` is a list of sequences, and `user_sequences` a list of
(user, sequence).
"""

from collections import Counter, defaultdict
from datetime import timedelta
from fractions import Fraction
from itertools import combinations, groupby, pairwise, product
from math import prod

from twins.visits import by_user, local_time

NODE_NAMES = "ABCD"
MAX_EDGES = 4
GROUP_MIN_LENGTH = {
    "line": 2,
    "sequential_2": 3,
    "sequential_high": 4,
    "non_sequential_2": 4,
    "non_sequential_high": 5,
}


def day_sequences(visits, min_place_visits=10, min_gap_s=600, day_start_hour=5):
    """[(user, sequence)] for every day with two activities or more, a user's days in order."""
    place_visits = Counter(visit.location for visit in visits)
    usable = [
        visit
        for visit in visits
        if place_visits[visit.location] >= min_place_visits and visit.activity is not None
    ]

    def day(visit):
        return (local_time(visit) - timedelta(hours=day_start_hour)).date()

    user_sequences = []
    for user, own in by_user(usable).items():
        kept = []
        for visit in own:
            if not kept or visit.time - kept[-1].time >= min_gap_s:
                kept.append(visit)
        for _, same_day in groupby(kept, key=day):
            sequence = tuple(activity for activity, _ in groupby(v.activity for v in same_day))
            if len(sequence) > 1:
                user_sequences.append((user, sequence))
    return user_sequences


def candidates(sequence):
    """The set of candidates in one sequence: 1 to 4 edges, in order, on at most 4 activities."""
    found = set()
    for size in range(1, MAX_EDGES + 1):
        for edges in combinations(pairwise(sequence), size):
            activities = tuple(dict.fromkeys(activity for edge in edges for activity in edge))
            if len(activities) <= len(NODE_NAMES):
                name = dict(zip(activities, NODE_NAMES, strict=False))
                found.add((",".join(name[a] + name[b] for a, b in edges), activities))
    return found


def candidate_days(sequences):
    """How many sequences hold each candidate at least once."""
    return Counter(candidate for sequence in sequences for candidate in candidates(sequence))


def edge_count(topology):
    """The number of edges."""
    return len(topology.split(","))


def break_count(topology):
    """The number of edges that do not start where the one before ended."""
    return sum(before[1] != after[0] for before, after in pairwise(topology.split(",")))


def group(topology):
    """Which of the five groups a topology belongs to."""
    if edge_count(topology) == 1:
        return "line"
    kind = "sequential" if break_count(topology) == 0 else "non_sequential"
    order = "2" if edge_count(topology) == 2 else "high"
    return f"{kind}_{order}"


def candidate_users(sequences_with_users):
    """{candidate: the number of users who have it on some day}."""
    held = {(user, key) for user, day in sequences_with_users for key in candidates(day)}
    return Counter(key for _, key in held)


def motifs(sequences, factor=1.0, min_days=5):
    """{motif: days}. `factor` scales the two percentage thresholds, and not `min_days`."""
    found = {}
    for (topology, activities), days in candidate_days(sequences).items():
        is_simple = break_count(topology) == 0 and edge_count(topology) <= 2
        # Fractions, so that rounding cannot pass a count that sits exactly on the threshold.
        share = Fraction("0.005" if is_simple else "0.001") * Fraction(str(factor))
        if days > share * len(sequences) and days >= min_days:
            found[topology, activities] = days
    return found


def coverage(sequences, wanted, min_length):
    """(sequences that hold any of the wanted motifs, sequences of at least `min_length`)."""
    days = sum(1 for sequence in sequences if candidates(sequence) & wanted)
    eligible_days = sum(1 for sequence in sequences if len(sequence) >= min_length)
    return days, eligible_days


def topology_coverage(sequences, motifs):
    """{topology: (days, eligible days)} for each topology that has a motif."""
    return {
        topology: coverage(
            sequences,
            wanted={motif for motif in motifs if motif[0] == topology},
            min_length=edge_count(topology) + break_count(topology) + 1,
        )
        for topology in {topology for topology, _ in motifs}
    }


def group_coverage(sequences, motifs):
    """{group: (days, eligible days)} for all five groups."""
    return {
        name: coverage(sequences, {motif for motif in motifs if group(motif[0]) == name}, length)
        for name, length in GROUP_MIN_LENGTH.items()
    }


def user_shares(user_sequences, motifs):
    """{(user, topology, activities): share of the user's sequences}, leaving out shares of 0."""
    users = defaultdict(list)
    for user, sequence in user_sequences:
        users[user].append(sequence)
    return {
        (user, topology, activities): days / len(own)
        for user, own in users.items()
        for (topology, activities), days in candidate_days(own).items()
        if (topology, activities) in motifs
    }


def expected_days(sequences, candidate):
    """The exact mean of `days` over sequences of the same lengths from the data's Markov chain.

    An activity that is never left moves to any other in proportion to how often that one ends a
    transition. This lists activities ** length sequences, so it is for tiny inputs only.
    """
    activities = list(dict.fromkeys(activity for sequence in sequences for activity in sequence))
    firsts = Counter(sequence[0] for sequence in sequences)
    transitions = [edge for sequence in sequences for edge in pairwise(sequence)]

    def step_probability(here, there):
        ends = [end for start, end in transitions if start == here]
        if not ends:
            ends = [end for _, end in transitions if end != here]
        return ends.count(there) / len(ends) if ends else 0.0

    def probability(sequence):
        first = firsts[sequence[0]] / len(sequences)
        return first * prod(step_probability(here, there) for here, there in pairwise(sequence))

    expected = 0.0
    for length, days in Counter(len(sequence) for sequence in sequences).items():
        for possible in product(activities, repeat=length):
            if candidate in candidates(possible):
                expected += days * probability(possible)
    return expected
