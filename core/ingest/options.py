"""How to read an input: the options of `habitus ingest`, and the presets that supply them."""

import codecs
import re
import tomllib
from datetime import date
from importlib.resources import files
from typing import Any, Literal

from pydantic import Field, ValidationError

from habitus.ingest.read.fields import KIND_FIELDS
from habitus.ingest.time.patterns import checked_format
from habitus.model.errors import HabitusError, unknown
from habitus.model.inputs import INPUTS
from habitus.model.settings import Section
from habitus.model.span import Span
from habitus.model.zones import require_zone

UNIT_SECONDS = {
    "nanoseconds": 1e-9,
    "microseconds": 1e-6,
    "milliseconds": 1e-3,
    "seconds": 1.0,
    "minutes": 60.0,
    "hours": 3600.0,
    "days": 86400.0,
}
_SHORT_UNITS = dict(zip(("ns", "us", "ms", "s", "min", "h", "d"), UNIT_SECONDS, strict=True))
_FIELDS_WITH_UNITS = ("time", "end", "exit_time", "duration", "offset")
PLACES_PREFIX = "places."


class Options(Section):
    """The options of one ingest. `habitus ingest --help` describes each."""

    map: dict[str, str] = Field(default_factory=dict)
    unit: dict[str, str] = Field(default_factory=dict)
    places: str | None = None
    taxonomy: str | None = None
    services: str | None = None
    scenes: str | None = None
    timezone: str | None = None
    clock: Literal["utc", "local"] | None = None
    time_format: str | None = None
    origin: date | None = None
    encoding: str = "utf-8"
    user_from_filename: str | None = None
    rows: Literal["visits", "scans", "fixes"] | None = None
    files: str | None = None
    skip_lines: int = Field(default=0, ge=0, le=50)

    def seconds_per(self, field: str) -> float | None:
        """The length of the field's stated unit."""
        unit = self.unit.get(field)
        return UNIT_SECONDS[_unit_name(unit)] if unit else None


def presets() -> dict[str, dict[str, Any]]:
    """Each preset by name: its description, source, kind, options and whether it was tried."""
    entries = sorted((files("habitus.conf") / "presets").iterdir(), key=lambda entry: entry.name)
    return {
        entry.name.removesuffix(".toml"): tomllib.loads(entry.read_text("utf-8"))
        for entry in entries
    }


def make_options(kind: str, preset: str | None = None, **given: Any) -> Options:
    """Checked options: those given, over those of the preset."""
    if kind not in INPUTS:
        raise unknown("kind of input", kind, INPUTS)
    values = _preset_options(kind, preset) if preset else {}
    for name, value in given.items():
        if name not in Options.model_fields:
            raise unknown("option", name, Options.model_fields)
        if isinstance(value, dict):
            values[name] = values.get(name, {}) | value
        elif value is not None:
            values[name] = value
    try:
        options = Options.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        option = str(fault["loc"][0]).replace("_", "-")
        rule = fault["msg"].replace("Input", "it", 1)
        raise HabitusError(f"--{option} cannot be {fault['input']!r}: {rule}.") from None
    _check_fields(kind, options)
    _check_texts(options)
    return options.model_copy(
        update={"time_format": options.time_format and checked_format(options.time_format)}
    )


def _preset_options(kind: str, name: str) -> dict[str, Any]:
    known = presets()
    if name not in known:
        raise unknown("preset", name, known)
    if known[name]["kind"] != kind:
        raise HabitusError(f"The preset {name} holds {known[name]['kind']}; ingest those instead.")
    return dict(known[name]["options"])


def _unit_name(unit: str) -> str:
    name = _SHORT_UNITS.get(unit, unit.lower().removesuffix("s") + "s")
    if name not in UNIT_SECONDS:
        raise unknown("unit", unit, UNIT_SECONDS)
    return name


def _check_fields(kind: str, options: Options) -> None:
    fields = list(KIND_FIELDS[kind])
    if options.places:
        fields += [PLACES_PREFIX + field for field in KIND_FIELDS["places"]]
    for field in options.map:
        if field not in fields:
            raise unknown(f"field of {kind} called", field, fields)
    for field, unit in options.unit.items():
        if field not in _FIELDS_WITH_UNITS:
            raise unknown("field with a unit called", field, _FIELDS_WITH_UNITS)
        _unit_name(unit)
    if options.rows and kind != "visits":
        raise HabitusError(f"--rows applies to visits only; leave it out for {kind}.")
    if options.user_from_filename and "user" in options.map:
        raise HabitusError("--user-from-filename and --map user= both give the user; keep one.")


def _check_texts(options: Options) -> None:
    require_zone(options.timezone)
    try:
        codecs.lookup(options.encoding)
    except LookupError:
        raise HabitusError(
            f"There is no encoding {options.encoding!r}; give --encoding a name such as utf-8, "
            "cp1252, gbk or utf-16."
        ) from None
    try:
        re.compile(options.user_from_filename or "")
    except re.error as error:
        raise HabitusError(
            f"--user-from-filename needs a regular expression such as 'u(\\d+)', but {error}."
        ) from None


def swapped_span(replace: bool, span: Span) -> Span:
    """The dates whose stored rows an ingest replaces."""
    if (replace or span) and not (replace and span.since and span.until):
        raise HabitusError("--replace, --since and --until go together; give all three or none.")
    return span
