"""People whose homes and workplaces are known, as a phone, an app or a fare gate sees them."""

import numpy as np
import pandas as pd

HOUR, DAY = 3600, 86_400


class Commuters:
    """Four weeks of stays. People skip work, go out for lunch and at night, and sleep elsewhere."""

    def __init__(self, seed, people=100):
        self.rng = rng = np.random.default_rng(seed)
        self.lat, self.lon = 48 + np.array(np.divmod(np.arange(900), 30)) / 100
        own = np.argsort(rng.random((people, 900)))[:, :8]
        self.home, self.work, arrivals = own[:, 0], own[:, 1], []
        for user, (home, work, *others) in enumerate(own):
            arrivals.append((user, 0, home))
            for day in range(28):
                plan = []
                if day % 7 < 5 and rng.random() < 0.85:
                    plan += [(8.5, work)]
                    plan += [(12, others[0]), (13.5, work)] * (rng.random() < 0.4)
                elif rng.random() < 0.7:
                    plan += [(12, rng.choice(others))]
                plan += [(17.5, rng.choice(others))] * (rng.random() < 0.4)
                plan += [(rng.choice([19.5, 21, 23]), home if rng.random() < 0.9 else others[1])]
                arrivals += [
                    (user, int(day * DAY + (hour + rng.random() / 3) * HOUR), place)
                    for hour, place in plan
                ]
        stays = pd.DataFrame(arrivals, columns=["user_id", "second", "place"])
        stays = stays[stays["place"] != stays.groupby("user_id")["place"].shift()]
        leaves = stays.groupby("user_id")["second"].shift(-1, fill_value=28 * DAY + 1200) - 1200
        self.stays = stays.assign(leaves=leaves)

    def _table(self, rows, second, noise=0.0):
        north, east = self.rng.normal(0, noise, (2, len(rows)))
        return rows.drop(columns=["second", "leaves", "place"]).assign(
            time=pd.to_datetime(np.asarray(second), unit="s", origin="2024-01-01"),
            lat=self.lat[rows["place"]] + north,
            lon=self.lon[rows["place"]] + east,
        )

    def fixes(self):
        """Every ten minutes, about 20 m off, with a fifth missing."""
        counts = np.maximum((self.stays["leaves"] - self.stays["second"]) // 600, 1)
        rows = self.stays.loc[self.stays.index.repeat(counts)]
        rows = rows.assign(second=rows["second"] + 600 * rows.groupby(level=0).cumcount())
        rows = rows[self.rng.random(len(rows)) < 0.8]
        return self._table(rows, rows["second"], noise=0.00015)

    def check_ins(self):
        """On arrival, and forgotten one time in ten."""
        rows = self.stays[self.rng.random(len(self.stays)) < 0.9]
        is_home = rows["place"] == self.home[rows["user_id"]]
        activity = np.where(is_home, "Residence", np.where(rows["place"] % 2, "Food", "Community"))
        return self._table(
            rows.assign(location_id=rows["place"], activity=activity), rows["second"]
        )

    def taps(self):
        """An entry and an exit for each move, with one tap in twenty missing."""
        entries = self.stays.assign(second=self.stays["leaves"], direction="entry")
        rows = pd.concat([entries, self.stays.assign(direction="exit")])
        rows = rows[self.rng.random(len(rows)) < 0.95]
        return self._table(rows.assign(location_id=rows["place"]), rows["second"])
