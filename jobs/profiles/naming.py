"""Names for groups: a published profile's where it fits, and otherwise plain words."""

import numpy as np

from habitus.jobs.profiles.groups import best_match, equal_signs, signature
from habitus.native.shared.jit import Floats, Ints
from habitus.udfs.profiles.features import FEATURES
from habitus.udfs.profiles.model import OTHER, Groups, votes_of

# The signatures of the published profiles, in the order of FEATURES.
NAMED = {
    "local routine": (-1, 1, -1, -1, -1, -1),
    "traveller": (1, 0, 1, 1, -1, 1),
    "centered": (1, -1, -1, 0, -1, 1),
    "flexible": (-1, -1, -1, -1, 1, 1),
    "commuter": (0, 1, 1, 1, 0, -1),
}
# What a low and a high value of each feature mean.
_WORDS = {
    "degree_beta": ("no single base", "one base"),
    "transition_beta": ("varied trips", "repeated trips"),
    "median_distance_m": ("short trips", "long trips"),
    "decile9_distance_m": ("never far", "sometimes far"),
    "journey_length": ("straight home", "long rounds"),
    "hub_size": ("few places", "many places"),
}


def _signs(groups: Groups) -> dict[str, Ints]:
    """Each published name's signs in the features that the groups use."""
    columns = [FEATURES.index(feature) for feature in groups.scales]
    return {name: np.take(signs, columns) for name, signs in NAMED.items()}


def by_the_papers_rule(groups: Groups) -> list[str]:
    """Each group's name: the best unused published one with two equal signs and no opposite one.

    A group that matches none keeps its number.
    """
    unused, names = _signs(groups), []
    for own, numbered in zip(groups.signatures, groups.names, strict=False):
        match = best_match(np.array(own), list(unused.values()))
        names.append(numbered if match is None else list(unused)[match])
        unused.pop(names[-1], None)
    return [*names, OTHER]


def by_fit(groups: Groups, points: Floats, level: float) -> list[str]:
    """Each group's name: a published one if it fits well, and otherwise a description in words.

    A published name fits if at least two thirds of its signs, and no opposite one, are in both the
    signature of the cluster that founded the group and that of the users who end up in it.
    """
    unused, names = _signs(groups), list[str]()
    chosen = votes_of(points, groups).argmax(axis=1)
    for group, founder in enumerate(groups.signatures):
        if not (members := chosen == group).any():
            names.append(groups.names[group])
            continue
        both = np.array(founder), signature(points, members, level)
        fits = {name: min(_fit(each, name, own) for each in both) for name, own in unused.items()}
        if (best := max(fits, key=fits.__getitem__, default=None)) and 3 * fits[best] >= 2:
            names.append(best)
            del unused[best]
        else:
            names.append(_in_words(points[members].mean(axis=0), list(groups.scales), names))
    return [*names, OTHER]


def _fit(own: Ints, name: str, signs: Ints) -> float:
    """The share of all the name's signs that a signature has, or 0 if it has an opposite one."""
    return float(equal_signs(own, signs) / np.count_nonzero(NAMED[name]))


def _in_words(means: Floats, features: list[str], taken: list[str]) -> str:
    """A name from the group's two most extreme features, or more if that name is `taken`."""
    order = np.argsort(-np.abs(means), kind="stable")
    words = [_WORDS[features[at]][int(means[at] > 0)] for at in order]
    names = (", ".join(words[:count]) for count in range(2, len(words) + 1))
    return next((name for name in names if name not in taken), f"group_{len(taken) + 1}")
