"""The time columns of records: their signs, their local offset, and their instants where known."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from habitus.model.units import SECOND_US
from habitus.native.ingest import times as kernels
from habitus.native.ingest.times import MISSING
from habitus.native.shared.jit import Floats
from habitus.udfs.ingest.signs import Sign, Signs
from habitus.udfs.ingest.timestamps import SMALL_NUMBER, Times
from habitus.udfs.shared.arrow import nullable
from habitus.udfs.shared.clock import settle

if TYPE_CHECKING:
    from habitus.ingest.options import Options

_FORMS = {
    kernels.DATE_TIME: Sign.DATE_TIME,
    kernels.DATE_ONLY: Sign.DATE_ONLY,
    kernels.CLOCK_ONLY: Sign.CLOCK_ONLY,
    SMALL_NUMBER: Sign.SMALL_NUMBER,
}


def clock_columns(
    times: Mapping[str, Times],
    stated_s: Floats,
    signs: Signs,
    options: Options,
    *,
    zone: str | None,
    is_final: bool,
) -> dict[str, pa.Array]:
    """The time columns of `schemas.WRITTEN` for a batch. Also marks the signs of its times.

    `times` has "time" and perhaps "entry" and "end", in the order in which they occur. `stated_s`
    is the offset field in seconds, NaN where there is none. `zone` is the zone of all the rows, if
    one is known. `is_final` says that no other zone can be found for them later.

    If the batch alone cannot determine the offsets, its dated rows are marked `Sign.UNSETTLED`, and
    `ingest.time.clocks` resolves them.
    """
    own = times["time"]
    _mark_forms(times, signs)
    if not options.timezone:
        stated_s = np.where(np.isnan(stated_s) & (own.offset_s != 0), own.offset_s, stated_s)
    is_open = own.is_dated & np.isnan(stated_s)
    # Most inputs can be resolved here, which saves a second pass over their times.
    can_settle = not signs.has(Sign.EITHER_FIRST | Sign.UNREADABLE_OFFSET).any() and (
        not is_open.any() or (is_final and bool(zone or _is_local_throughout(own, options)))
    )
    columns, not_before_us, local_s = {}, None, stated_s
    for name, each in times.items():
        clock_us = np.where(each.month_first == MISSING, each.day_first, each.month_first)
        unknown = ~each.is_dated
        written_s = np.nan_to_num(each.offset_s) if options.clock == "utc" else each.offset_s
        if can_settle and (is_open.any() or np.isnan(written_s).any()):
            clock = np.where(unknown, np.nan, clock_us)
            not_before_us, found_s = settle(clock, written_s, stated_s, zone, not_before_us)
            written_s = np.rint((clock - not_before_us) / SECOND_US)
            local_s = found_s if name == "time" else local_s
        elif times.keys() != {"time"}:
            not_before_us = clock_us - written_s * SECOND_US
        is_twofold = (each.day_first != clock_us) & (each.day_first != MISSING)
        columns[f"{name}_clock_us"] = pa.array(clock_us, mask=unknown)
        columns[f"{name}_day_first_us"] = pa.array(each.day_first, mask=~is_twofold)
        columns[f"{name}_offset_s"] = _seconds(written_s)
    if not can_settle:
        signs.mark(Sign.UNSETTLED, own.is_dated)
    return columns | {"local_offset_s": _seconds(local_s)}


def _seconds(values: Floats) -> pa.Array:
    return nullable(values).cast(pa.int32())


def _is_local_throughout(times: Times, options: Options) -> bool:
    """Whether no time is in UTC, either as written or by `--clock utc`."""
    return options.clock != "utc" and not (times.is_dated & (times.offset_s == 0)).any()


def _mark_forms(times: Mapping[str, Times], signs: Signs) -> None:
    own = times["time"]
    for form, sign in _FORMS.items():
        signs.mark(sign, own.form == form)
    is_dated, is_zoneless = own.is_dated, np.isnan(own.offset_s)
    signs.mark(Sign.ZONELESS, is_dated & is_zoneless)
    signs.mark(Sign.IN_UTC, is_dated & (own.offset_s == 0))
    signs.mark(Sign.NOT_IN_UTC, is_dated & ~is_zoneless & (own.offset_s != 0))
    for each in times.values():
        signs.mark(Sign.YEAR_MAY_LEAD, each.year == kernels.YEAR_MAY_LEAD)
        signs.mark(Sign.YEAR_CANNOT_LEAD, each.year == kernels.YEAR_CANNOT_LEAD)
        if (differ := each.month_first != each.day_first).any():
            no_month, no_day = each.month_first == MISSING, each.day_first == MISSING
            signs.mark(Sign.ONLY_MONTH_FIRST, differ & no_day)
            signs.mark(Sign.ONLY_DAY_FIRST, differ & no_month)
            signs.mark(Sign.EITHER_FIRST, differ & ~no_month & ~no_day)
