"""Fits the weights of the forecast, and writes conf/forecast/weights.json.

`HABITUS_REAL_DATA=... python -m tools.fit_forecast` takes about a minute. It uses the Phoenix and
StudentLife data and synthetic people. Gowalla and GeoLife are kept for judging the guesses; half of
Gowalla's users help to fit the confidence, which changes no guess.
"""

import json
import os
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.optimize import minimize
from scipy.special import expit

import habitus
from benchmarks.calibration import visits as worlds
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.model.paths import WEIGHTS_FILE
from habitus.native.forecast import confidence, ranking
from habitus.native.forecast.online import Fitting, Weights, forecast
from habitus.udfs.predictability.entropy import long_histories
from habitus.udfs.shared.arrow import bounds_of, flat, local_us
from habitus.udfs.synth import visits as city

Histories = tuple[np.ndarray, np.ndarray, np.ndarray]

# Each data set's weight in fitting the ranking, and in fitting the confidence.
SHARES = {
    "phoenix": (5, 2),
    "studentlife": (1, 1),
    "half of gowalla": (0, 1),
    "check-ins": (0.5, 2),
    "taps": (0.7, 1),
    "own places": (0.3, 0.5),
    "rounds": (0.2, 0.5),
    "random": (0, 0.2),
}
STEPS, PARTS, SIGNS = 400, 4, len(confidence.SIGNS)


def histories(source: object, **options: object) -> Histories:
    with tempfile.TemporaryDirectory() as folder:
        lake = habitus.open_lake(folder)
        lake.ingest("visits", source, **options)
        lake.run("trajectories")
        [users] = (
            lake.table("trajectories").orderBy("user_id").toArrow().combine_chunks().to_batches()
        )
    users = long_histories(users, PredictabilitySettings(), "visits")
    return flat(users["place"]).copy(), local_us(users), bounds_of(users["place"])


def data_sets() -> dict[str, Histories]:
    real, people = Path(os.environ["HABITUS_REAL_DATA"]), pa.record_batch({"id": np.arange(600)})
    phoenix = {"user": "UserId", "time": "Local_Time", "offset": "TimeZone", "location": "VenueId"}
    aimless = worlds.own_places(3)
    aimless["location_id"] = np.random.default_rng(0).integers(10, size=len(aimless))
    place, clock_us, bounds = histories(
        real / "gowalla_snap_nyc/gowalla_events.csv.gz", preset="gowalla"
    )
    half = len(bounds) // 2
    return {
        "phoenix": histories(real / "foursquare_phoenix", clock="utc", map=phoenix),
        "studentlife": histories(real / "studentlife_wifi_location", preset="studentlife"),
        "half of gowalla": (place[: bounds[half]], clock_us[: bounds[half]], bounds[: half + 1]),
        "check-ins": histories(pa.table(city.visits(people[:200], city.Population(2000, 56, 901)))),
        "taps": histories(pa.table(city.taps(people, city.Population(600, 28, 902)))),
        "own places": histories(worlds.own_places(903), timezone="UTC"),
        "rounds": histories(worlds.rounds(904), timezone="UTC"),
        "random": histories(aimless, timezone="UTC"),
    }


def fit_ranking(data: dict[str, Histories], weights: Weights) -> None:
    """Adam, on a quarter of the users at a time. Their errors are taken as given."""
    matrix, mean, square = weights.matrix, 0.0, 0.0
    for step in range(1, STEPS + 1):
        gradient = 3e-4 * matrix.astype(float)
        for name in (name for name in data if SHARES[name][0]):
            place, clock_us, bounds = data[name]
            first, last = ((step % PARTS + end) * (len(bounds) - 1) // PARTS for end in (0, 1))
            fitting = Fitting(np.zeros(matrix.shape), np.empty((0, 0), np.float32))
            forecast(place, clock_us, bounds[first : last + 1], weights, fitting)
            gradient += SHARES[name][0] * fitting.slope / (last - first)
        mean, square = 0.9 * mean + 0.1 * gradient, 0.99 * square + 0.01 * gradient**2
        direction = mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
        matrix -= 0.04 * (1 - step / (STEPS + 1)) * direction


def fit_confidence(data: dict[str, Histories], weights: Weights) -> None:
    parts = []
    for name, own in data.items():
        fitting = Fitting(np.empty((0, 0)), np.zeros((len(own[0]), SIGNS), np.float32))
        found = forecast(*own, weights, fitting)
        made = found.first_guess >= 0
        share = np.full(made.sum(), SHARES[name][1] / made.sum())
        parts.append((fitting.signs[made], found.rank[made] == 0, share))
    signs, hits, share = map(np.concatenate, zip(*parts, strict=True))
    given, share = (
        signs[:, confidence.SIGNS.index("the log odds of the first guess")],
        share / share.sum(),
    )

    def loss(flat_network: np.ndarray) -> tuple[float, np.ndarray]:
        network = flat_network.reshape(weights.network.shape)
        hidden = np.maximum(signs @ network[:-1], 0)
        log_odds = given + hidden @ network[-1]
        error = share * (expit(log_odds) - hits)
        slope = np.vstack([signs.T @ (np.outer(error, network[-1]) * (hidden > 0)), error @ hidden])
        value = share @ (np.logaddexp(0, log_odds) - hits * log_odds) + 1e-4 * (network**2).sum()
        return value, (slope + 2e-4 * network).ravel()

    start = np.random.default_rng(0).normal(0, 0.2, weights.network.size)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200})
    weights.network[:] = best.x.reshape(weights.network.shape)


def write(weights: Weights) -> None:
    """A line for each row, under the name of its input."""
    names = {
        "matrix": [*ranking.SITUATION, *(f"errors in: {name}" for name in ranking.FEATURES)],
        "network": [*confidence.SIGNS, "output"],
    }
    parts = (
        f'"{part}": {{\n'
        + ",\n".join(
            f"{json.dumps(name)}: {row.astype(float).round(4).tolist()}"
            for name, row in zip(names[part], rows, strict=True)
        )
        + "\n}"
        for part, rows in weights._asdict().items()
    )
    (Path(__file__).parents[1] / "conf" / WEIGHTS_FILE).write_text(
        "{\n" + ",\n".join(parts) + "\n}\n"
    )


if __name__ == "__main__":
    shapes = (ranking.INPUTS, len(ranking.FEATURES)), (SIGNS + 1, confidence.UNITS)
    fitted, sets = Weights(*(np.zeros(shape, np.float32) for shape in shapes)), data_sets()
    fit_ranking(sets, fitted)
    fit_confidence(sets, fitted)
    write(fitted)
