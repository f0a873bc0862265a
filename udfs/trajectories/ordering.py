"""Rows of visits in the order that every analysis uses: user, instant, place id as text."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from habitus.model.errors import HabitusError
from habitus.model.wording import counted
from habitus.native.shared.arrays import order_within, rises_within, tied_rows
from habitus.native.shared.jit import Ints
from habitus.udfs.shared.arrow import encode, numbers, plain, whole

NO_END = np.iinfo(np.int64).min
_LABELLED = ("location_id", "category", "activity")
_REMAINING = ("end_us", "utc_offset_s", "category", "activity", "lat", "lon")


@dataclass(frozen=True)
class Visits:
    """Many users' visits as flat arrays. Text columns hold codes into `labels`."""

    user_ids: pa.Array
    bounds: Ints
    columns: dict[str, NDArray[Any]]
    labels: dict[str, pa.Array]

    def __getitem__(self, name: str) -> NDArray[Any]:
        return self.columns[name]

    def take(self, rows: Ints) -> Self:
        """Keep the rows at these ascending positions. Users left with none are dropped."""
        bounds = np.searchsorted(rows, self.bounds).astype(np.int32)
        columns = {name: values[rows] for name, values in self.columns.items()}
        return replace(self, bounds=bounds, columns=columns).without_empty_users()

    def without_empty_users(self) -> Self:
        present = np.diff(self.bounds, prepend=-1) > 0
        return replace(
            self, user_ids=self.user_ids.filter(present[1:]), bounds=self.bounds[present]
        )

    def with_columns(self, **columns: NDArray[Any]) -> Self:
        return replace(self, columns=self.columns | columns)


def ordered(rows: pa.Table) -> Visits:
    """Sort rows with user_id, time_us, and location_id or lat and lon; the rest may be absent.

    Rows with the same user, instant, place and direction are one visit. As at ingest, the row
    whose other fields sort last is kept.
    """
    _require_complete(rows)
    users, user_ids = encode(rows["user_id"])
    time_us = numbers(rows["time_us"])
    order: Ints | None = None
    repeats: Ints = np.empty(0, np.int32)
    if rises_within(users, time_us):
        bounds: Ints = np.searchsorted(users, np.arange(len(user_ids) + 1, dtype=np.int32)).astype(
            np.int32
        )
    else:
        order, bounds = order_within(users, time_us, len(user_ids))
        order = order.astype(np.intp)
        time_us = time_us.take(order, mode="clip")
        tied, ties = tied_rows(time_us, bounds)
        repeats = _break_ties(rows, order, tied, ties) if len(tied) else repeats
    columns, labels = {"time_us": time_us}, {}
    for name in set(rows.column_names) - {"user_id", "time_us"}:
        if name in _LABELLED:
            values, labels[name] = encode(rows[name])
        else:
            has_gaps = name == "end_us" and rows[name].null_count
            values = numbers(rows[name].fill_null(NO_END) if has_gaps else rows[name])
        columns[name] = values if order is None else values.take(order, mode="clip")
    visits = Visits(user_ids, bounds, columns, labels)
    if len(repeats):
        return visits.take(np.delete(np.arange(len(time_us)), repeats))
    return visits.without_empty_users()


def _require_complete(rows: pa.Table) -> None:
    missing = {
        "user": rows["user_id"].null_count,
        "time": rows["time_us"].null_count,
        "place": rows["location_id"].null_count if "location_id" in rows.column_names else 0,
        "offset": rows["utc_offset_s"].null_count if "utc_offset_s" in rows.column_names else 0,
    }
    if missing["place"] and "lat" in rows.column_names:
        unlocated = np.flatnonzero(np.isnan(numbers(rows["lat"]) + numbers(rows["lon"])))
        missing["place"] = rows["location_id"].take(unlocated).null_count
    for what, count in missing.items():
        if count:
            raise HabitusError(
                f"{counted(count, 'visit has', 'visits have')} no {what}; drop or fill those rows "
                "first."
            )


def _break_ties(rows: pa.Table, order: Ints, tied: Ints, ties: Ints) -> Ints:
    """Sort each user's visits at one instant within `order`, and return the repeats' positions."""
    group = rows.take(order[tied])
    has_places = "location_id" in rows.column_names
    place = (group["location_id"] if has_places else pa.nulls(len(group))).cast(pa.string())
    keys = {"tie": pa.array(ties), "place": place.fill_null("")}
    if "lat" in rows.column_names:
        keys |= {
            f"at_{axis}": pc.if_else(place.is_null(), group[axis], 0.0) for axis in ("lat", "lon")
        }
    if "direction" in rows.column_names:
        keys["direction"] = whole(group["direction"])
    remaining = {
        name: plain(whole(group[name])) for name in _REMAINING if name in rows.column_names
    }
    directions = [(name, "ascending") for name in keys] + [
        (name, "descending") for name in remaining
    ]
    rank = pc.sort_indices(pa.table(keys | remaining), directions)
    order[tied] = order[tied][numbers(rank)]
    same = np.ones(len(tied) - 1, bool)
    for key in keys.values():
        values = key.take(rank)
        same &= numbers(pc.equal(values[1:], values[:-1]))
    repeats: Ints = tied[1:][same]
    return repeats
