"""Facts about the input data, for the top of the report and its table of stored rows."""

import json
import math

from habitus.jobs.shared.section import Source
from habitus.lake.lake import Lake
from habitus.model.inputs import EVENTS, INPUTS, REJECTS, SYNTHETIC, VISITS
from habitus.model.row_kinds import REMEMBERED_KIND
from habitus.model.wording import counted, people

_THINGS = {"visits": "visit", "encounters": "encounter", "usage": "usage record"}
_ROWS = {"scans": "scan", "fixes": "position"}


def facts(source: Source) -> dict[str, str]:
    """The report's opening facts by label: people, dates, time zone and gaps.

    Apart from the row counts, they describe the first of visits, encounters and usage that exists.
    The dates span only days on which enough people were seen.
    """
    inputs, lake = source.rows("quality_summary").set_index("input"), source.sharing.lake
    names = [name for name in EVENTS if name in inputs.index]
    if not names:
        return {}
    things = _THINGS | {"visits": _ROWS.get(lake.memory().get(REMEMBERED_KIND, ""), "visit")}
    amounts = ", ".join(counted(inputs.loc[name, "rows"], things[name]) for name in names)
    first, own = inputs.loc[names[0]], f"input = '{names[0]}'"
    found = {"People": f"{people(int(first['users']))}, with {amounts}"}
    if len(days := source.rows("daily_volume", own)["day"]):
        found["Dates"] = " to ".join(f"{day.day} {day:%B %Y}" for day in (days.min(), days.max()))
    found["Time zone"] = _zone(lake, first["utc_offset_s"])
    outages = "quality.outages" + f"_{names[0]}" * (names[0] != VISITS.name)
    lost = int(sum(each.value or 0 for each in source.findings if each.finding == outages))
    found["Gaps"] = f"{counted(lost, 'day')} with little or no data" if lost else "None"
    return found


def _zone(lake: Lake, offset_s: float) -> str:
    """The time zone in words: the one that all ingests named, or else from the usual UTC offset."""
    named = {json.loads(run.settings).get("timezone") for run in lake.runs if run.job == "ingest"}
    if len(named) == 1 and (zone := named.pop()):
        return str(zone)
    if not offset_s or math.isnan(offset_s):
        return "Local time, as it was recorded"
    hours, minutes = divmod(abs(int(offset_s)) // 60, 60)
    sign = "+" if offset_s > 0 else "−"
    return f"Local time, mostly UTC{sign}{hours}{f':{minutes:02}' * bool(minutes)}"


def synthetic_part(lake: Lake) -> str | None:
    """`All` or `Some`, if any of the data came from `habitus synth`."""
    marks = [SYNTHETIC in run.remembered for run in lake.runs if run.job == "ingest"]
    return ("All" if all(marks) else "Some") if any(marks) else None


def stored_rows(source: Source) -> list[list[str]]:
    """For each input: its name, its rows, and the reasons for which others were rejected."""
    lake, least, reasons = source.sharing.lake, source.min_people, []
    if source.rows("quality_summary").empty or source.sharing.scope:
        return []
    if lake.has(REJECTS.name):
        counts = "SELECT kind, reason, count(*) AS n FROM {table} GROUP BY kind, reason"
        reasons = lake.store.query(REJECTS.name, f"{counts} ORDER BY n DESC, reason").to_pylist()

    def written(count: int) -> str:
        return f"under {least}" if 0 < count < least else f"{count:,}"

    def rejected(name: str) -> str:
        own = (row for row in reasons if row["kind"] == name)
        return "; ".join(f"{row['reason'].partition(';')[0]} ({written(row['n'])})" for row in own)

    return [
        [name, written(lake.count(name)), rejected(name) or "none"]
        for name in INPUTS
        if lake.has(name)
    ]
