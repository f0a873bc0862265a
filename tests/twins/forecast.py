"""The forecast's baselines, and its ranking worked out afresh from all earlier visits."""

import json
from collections import Counter
from importlib.resources import files
from itertools import pairwise
from math import frexp, log, sqrt

import numpy as np

HOUR, DAY = 3600, 86_400
NEW = "somewhere else"


def plain_guesses(places):
    """(favourite, Markov) for each visit but the first."""
    found = []
    for n in range(1, len(places)):
        past = places[:n]

        def commonest(counts, past=past):
            return max(counts, key=lambda place: (counts[place], -past[::-1].index(place)))

        after = Counter(b for a, b in pairwise(past) if a == past[-1])
        found.append((commonest(Counter(past)), commonest(after or Counter(past))))
    return found


def rough_log(value):
    mantissa, exponent = frexp(value)
    return (exponent + 2 * mantissa - 2) * log(2)


def describe(places, clock):
    """Each visit's contexts. Hours and days start at 04:00."""
    visits, last, before = [], None, None
    for n, (place, second) in enumerate(zip(places, clock, strict=True)):
        day, hour = divmod((second - 4 * HOUR) // HOUR, 24)
        gap = second - clock[n - 1] if n else None
        wait = n and sum(gap >= least for least in (600, HOUR, 5 * HOUR))
        if wait == 3 and day != visits[-1]["day"]:
            wait = 4 + (gap >= DAY)
        part = sum(hour >= start for start in (7, 11, 15))
        visit = {"n": n, "place": place, "second": second, "day": day, "hour": hour, "gap": gap}
        visit |= {"weekday": (day + 3) % 7, "weekend": (day + 3) % 7 > 4, "wait": wait if n else 5}
        visit |= {"last": last, "step": (last, part), "before": before}
        visits.append(visit | {"is_new": place not in places[:n]})
        last, before = place, before if place == last else last
    return visits


def features(place, past, now):
    own = [v for v in past if (v["is_new"] if place == NEW else v["place"] == place)]

    def near(reach, visits=own):
        apart = (
            min((v["hour"] - now["hour"]) % 24, (now["hour"] - v["hour"]) % 24) for v in visits
        )
        return sum(max(1 - hours / reach, 0) for hours in apart)

    def alike(name, visits=own):
        return [v for v in visits if v[name] == now[name]]

    def came_last(name):
        return [v["place"] for v in alike(name, past)][-1:] == [place]

    names = "weekday", "weekend", "wait", "last", "step", "before"
    counts = [near(2), near(2, alike("weekend")), near(4), *(len(alike(name)) for name in names)]
    since = now["second"] - own[-1]["second"]
    flags = place == NEW, place == now["last"], place == (now["before"] or NEW)
    values = [
        *(count * len(past) / 4 / len(own) + 1 for count in counts),
        len(own),
        sum(0.9 ** (len(past) - 1 - v["n"]) for v in own) + 0.1,
        min(since / HOUR, 48) + 0.5,
        len(past) - own[-1]["n"],
        min(since % DAY, -since % DAY) / HOUR + 0.5,
        *(1 + 3 * flag for flag in (*flags, own[-1]["day"] == now["day"], len(own) == 1)),
        since / DAY + 2,
        *(1 + 3 * came_last(name) for name in ("last", "wait")),
        len(alike("last")) + 0.25,
        near(2) + 0.25,
    ]
    return [rough_log(value) for value in values]


def situation(past, now):
    def odds(name, prior):
        weights = [0.97 ** (len(past) - 1 - v["n"]) for v in past]
        part = sum(weight for weight, v in zip(weights, past, strict=True) if name(v))
        return rough_log((part + prior) / (sum(weights) - part + 1)) / 2

    visits = Counter(v["place"] for v in past)
    return [
        1,
        (rough_log(min(len(past), 424)) - 3.5) / 2,
        (rough_log(min(now["gap"] / HOUR, 1000) + 0.05) - 1) / 2,
        now["gap"] < 600,
        now["day"] != past[-1]["day"],
        odds(lambda v: v["is_new"], 1),
        odds(lambda v: v["place"] == v["last"], 0.2) + 1,
        rough_log(min(visits[now["last"]], 155)) / 2 - 0.5,
        rough_log(min(len(visits), 155)) / 2 - 1,
        visits[now["last"]] == 1,
    ]


def first_guesses(places, clock):
    """For each visit but the first, of someone with so few places that all stay in mind."""
    stored = json.loads((files("habitus.conf") / "forecast/weights.json").read_text())
    matrix, visits, found = np.array([*stored["matrix"].values()]), describe(places, clock), []
    errors = np.zeros(matrix.shape[1])
    for n, now in list(enumerate(visits))[1:]:
        options = [NEW, *dict.fromkeys(places[:n])]
        table = np.array([features(option, visits[:n], now) for option in options])
        learnt = np.clip(errors * 0.5 / sqrt(min(n, 500) + 15), -3, 3)
        odds = np.exp(table @ ([*situation(visits[:n], now), *learnt] @ matrix))
        found.append(options[1 + odds[1:].argmax()])
        actual = options.index(NEW if now["is_new"] else now["place"])
        errors = 0.998 * errors + odds / odds.sum() @ table - table[actual]
    return found
