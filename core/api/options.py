"""Settings as keyword arguments."""

from collections.abc import Mapping
from datetime import date, datetime
from typing import Any

from habitus.jobs.registry import JOBS
from habitus.model.errors import HabitusError
from habitus.model.settings import Settings, make_settings
from habitus.model.span import Span

Day = date | str | None


def settings_for(job: str, keywords: Mapping[str, Any]) -> Settings:
    """Settings from keywords: `min_days=3` is the job's own; `settings={...}` takes full names."""
    own = {
        key if key == "seed" else f"{job}.{key}": value
        for key, value in keywords.items()
        if key != "settings"
    }
    return make_settings(JOBS.sections, {**(keywords.get("settings") or {}), **own})


def span_between(since: Day, until: Day) -> Span:
    def as_date(day: Day) -> date | None:
        try:
            parsed = date.fromisoformat(day) if isinstance(day, str) else day
        except ValueError:
            raise HabitusError(f"{day!r} is not a date; write it as 2024-01-31.") from None
        return parsed.date() if isinstance(parsed, datetime) else parsed

    return Span(as_date(since), as_date(until))
