"""Shows what each activity means in this data, by listing its commonest categories of place."""

import numpy as np
import pandas as pd
from pyspark.sql import DataFrame

from habitus.jobs.shared.samples import sample_of_histories
from habitus.native.shared.arrays import tally
from habitus.udfs.shared.arrow import bounds_of, encode, shared_codes

_CATEGORIES = 5


def activity_key(users: DataFrame, seed: int) -> pd.DataFrame:
    """The `activity_key` table. A category with the same name as its activity is left out."""
    needed = users.select(
        "user_id", "visits", "place", "place_categories", "activity", "activities"
    )
    if not (sample := sample_of_histories(needed, seed)):
        return pd.DataFrame()
    codes, labels = [], []
    for by_visit, listed in ("activity", "activities"), ("place", "place_categories"):
        code, names = encode(sample.users[listed].flatten())
        codes.append(np.append(code, -1)[shared_codes(sample.users, by_visit, listed)])
        labels.append(names.to_numpy(zero_copy_only=False))
    width = max(len(labels[1]), 1)
    pairs = np.where(codes[1] < 0, -1, codes[0].astype(np.int64) * width + codes[1])
    pair, visits, people = tally(pairs, bounds_of(sample.users["place"])).T
    rows = pd.DataFrame(
        {"activity": labels[0][pair // width], "category": labels[1][pair % width], "users": people}
    )
    rows["share"] = visits / pd.Series(visits).groupby(rows["activity"]).transform("sum")
    rows = rows[rows["activity"] != rows["category"]]
    ranked = rows.sort_values(["share", "category"], ascending=[False, True])
    return ranked.groupby("activity").head(_CATEGORIES)
