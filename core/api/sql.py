"""The kernels as column functions, for DataFrames and for Spark SQL."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, SparkSession
from pyspark.sql.pandas.functions import pandas_udf

from habitus.api.measures import ENTROPY_COLUMNS
from habitus.api.options import settings_for
from habitus.engine.choice import session
from habitus.jobs.predictability.spec import PredictabilitySettings
from habitus.jobs.predictability.tables import PREDICTABILITY
from habitus.jobs.regularity.spec import RegularitySettings
from habitus.model.errors import HabitusError
from habitus.udfs import sql as columns


def register_udfs(
    spark: SparkSession | None = None, **settings: Any
) -> dict[str, Callable[..., Column]]:
    """Register the column functions for SQL, and return them by name for use on DataFrames.

    - `habitus_entropy(places)`: a struct like `habitus.entropy(shuffled=False)`, from places in
      the order of their visits
    - `habitus_fano(entropy, places)`: the predictability for an entropy in bits and a number of
      distinct places
    - `habitus_irregularity(seconds, window_s, windows)`: from local seconds since a period began
    - `habitus_radius_of_gyration(lats, lons)`: in metres

    `settings={...}` can change `predictability.min_visits` and `regularity.min_window_visits`.
    """
    chosen = settings_for("predictability", settings)
    min_visits = chosen[PredictabilitySettings].min_visits
    min_window_visits = chosen[RegularitySettings].min_window_visits

    def entropy(places: pd.Series) -> pd.DataFrame:
        values = pa.array(places)
        # Beside a null, pandas holds integers as floats, which cannot tell large ids apart.
        if (
            pa.types.is_list(values.type)
            and pa.types.is_floating(values.type.value_type)
            and (pc.max(pc.abs(values.flatten())).as_py() or 0) >= 2**53
        ):
            raise HabitusError(
                "These place ids are too large for floats; cast them to array<string>."
            )
        return columns.entropy_of(values, min_visits).to_pandas()

    def fano(entropy: pd.Series, places: pd.Series) -> pd.Series:
        return columns.fano_of(pa.array(entropy), pa.array(places)).to_pandas()

    def irregularity(seconds: pd.Series, window_s: pd.Series, windows: pd.Series) -> pd.Series:
        scores = pd.Series(np.nan, seconds.index)
        for (length, count), rows in seconds.groupby([window_s, windows]):
            if length >= 1 and count >= 2:
                found = columns.irregularity_of(
                    pa.array(rows), float(length), int(count), min_window_visits
                )
                scores[rows.index] = found.to_numpy(zero_copy_only=False)
        return scores

    def radius_of_gyration(lat: pd.Series, lon: pd.Series) -> pd.Series:
        return columns.radius_of(pa.array(lat), pa.array(lon)).to_pandas()

    results: dict[Any, str] = {
        entropy: PREDICTABILITY.ddl(*ENTROPY_COLUMNS[1:]),
        **dict.fromkeys((fano, irregularity, radius_of_gyration), "double"),
    }
    as_udf: Callable[..., Any] = pandas_udf  # Its stubs ask for the deprecated function type.
    registry = (spark or session()).udf
    return {
        f"habitus_{body.__name__}": registry.register(
            f"habitus_{body.__name__}", as_udf(body, result)
        )
        for body, result in results.items()
    }
