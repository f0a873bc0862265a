"""How to read an input: the options of `habitus ingest`, and the presets that supply them."""

import io
import re
import tomllib
from datetime import date, datetime
from importlib.resources import files
from typing import Any, Literal

from pydantic import Field, NaiveDatetime, ValidationError, field_validator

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
_DELIMITER_NAMES = {"tab": "\t", r"\t": "\t", "space": " "}
_FORMS = {
    "origin": "write it as 2024-01-31, or as '2024-01-31 13:00' on the local clock",
    "delimiter": "give one punctuation mark, or `tab`, or `space` for any white space",
    "max-rejected": "give a share from 0 to 1, or a percentage such as 20%",
}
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
    origin: NaiveDatetime | None = None
    encoding: str = "utf-8"
    user_from_filename: str | None = None
    rows: Literal["visits", "scans", "fixes"] | None = None
    files: str | None = None
    user: str | None = Field(default=None, min_length=1)
    missing: list[str] = Field(default_factory=list)
    keep: dict[str, list[str]] = Field(default_factory=dict)
    max_rejected: float = Field(default=0.05, ge=0, le=1)
    entry: list[str] = Field(default_factory=list)
    exit: list[str] = Field(default_factory=list)
    delimiter: str | None = Field(default=None, pattern=r"^[\x01\t\x1f !#-/:-@\[-`{-~]$")
    header: bool | None = None
    skip_lines: int = Field(default=0, ge=0, le=100_000)
    pseudonyms: bool = False
    # The secret key for pseudonyms. It comes from the environment, and is not a command option.
    key: Any = Field(default=None, exclude=True, repr=False)
    # The field that `user` and `user_from_filename` fill: `user_a` for encounters, else `user`.
    user_field: str = Field(default="user", exclude=True)

    @field_validator("missing", "entry", "exit", mode="before")
    @classmethod
    def _as_texts(cls, given: Any) -> list[str]:
        return [
            str(each).strip()
            for each in (given if isinstance(given, list | tuple | set) else [given])
        ]

    @field_validator("keep", mode="before")
    @classmethod
    def _with_lists(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {
            str(name): [each] if isinstance(each, str) else each for name, each in given.items()
        }

    @field_validator("max_rejected", mode="before")
    @classmethod
    def _from_percent(cls, given: Any) -> Any:
        return float(given[:-1]) / 100 if isinstance(given, str) and given.endswith("%") else given

    @field_validator("delimiter", mode="before")
    @classmethod
    def _from_name(cls, given: Any) -> Any:
        return _DELIMITER_NAMES.get(given, given)

    @field_validator("origin", mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return datetime.fromisoformat(str(given)) if isinstance(given, str | date) else given

    @property
    def has_directions(self) -> bool:
        """Whether entries and exits are rows of their own."""
        return bool(self.entry or self.exit or self.map.get("direction"))

    def as_stored(self, user: str) -> str:
        """A user id as the lake stores it: its pseudonym if there is a key, else unchanged."""
        return self.key.pseudonym(user) if self.key else user

    def seconds_per(self, field: str) -> float | None:
        """The seconds in the unit that `--unit` gives for a field; None if it gives none."""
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
    """Validated options for a kind of input. Those in `given` override the preset's."""
    if kind not in INPUTS:
        raise unknown("kind of input", kind, INPUTS)
    values = _preset_options(kind, preset) if preset else {}
    for name, value in given.items():
        if name not in (known := Options.model_fields.keys() - {"user_field", "key"}):
            raise unknown("option", name, known)
        if isinstance(value, dict):
            values[name] = values.get(name, {}) | value
        elif name == "missing" and value is not None:
            values[name] = [*values.get(name, []), *Options(missing=value).missing]
        elif value is not None:
            values[name] = value
    try:
        options = Options.model_validate(values | {"user_field": KIND_FIELDS[kind][0]})
    except ValidationError as error:
        fault = error.errors()[0]
        option = str(fault["loc"][0]).replace("_", "-")
        rule = _FORMS.get(option) or fault["msg"].replace("Input", "it", 1)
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
    for field in options.map if kind != "users" else ():
        if field not in fields:
            raise unknown(f"field of {kind} called", field, fields)
    for field, unit in options.unit.items():
        if field not in _FIELDS_WITH_UNITS:
            raise unknown("field with a unit called", field, _FIELDS_WITH_UNITS)
        _unit_name(unit)
    if options.places and kind == "users":
        raise HabitusError("--places does not apply to users; leave it out.")
    if options.rows and kind != "visits":
        raise HabitusError(f"--rows applies to visits only; leave it out for {kind}.")
    givers = {
        "--user": options.user,
        "--user-from-filename": options.user_from_filename,
        f"--map {options.user_field}=": options.map.get(options.user_field),
    }
    if len(used := [option for option, value in givers.items() if value]) > 1:
        raise HabitusError(f"{' and '.join(used[:2])} both give the user; keep one.")
    if options.has_directions:
        _check_directions(kind, options)


def _check_directions(kind: str, options: Options) -> None:
    if "direction" not in KIND_FIELDS[kind]:
        raise HabitusError(f"--entry and --exit do not apply to {kind}; leave them out.")
    if both := set(map(str.lower, options.entry)) & set(map(str.lower, options.exit)):
        raise HabitusError(f"{min(both)!r} is both --entry and --exit; keep one.")
    ends = ("exit_time", "end", "duration") if kind == "encounters" else ("exit_time",)
    if field := next(filter(options.map.get, ends), None):
        raise HabitusError(
            f"With a direction, each exit is a row of its own; leave out --map {field}=."
        )


def _check_texts(options: Options) -> None:
    """Raise if the time zone, the encoding or a regular expression is not valid."""
    require_zone(options.timezone)
    try:
        io.TextIOWrapper(io.BytesIO(), options.encoding)
    except LookupError:
        raise HabitusError(
            f"There is no encoding {options.encoding!r}; give --encoding a name such as utf-8, "
            "cp1252, gbk or utf-16."
        ) from None
    patterns = [("--keep", "metro.*", each) for own in options.keep.values() for each in own]
    for option, example, pattern in [
        *patterns,
        ("--user-from-filename", r"u(\d+)", options.user_from_filename or ""),
    ]:
        try:
            re.compile(pattern)
        except re.error as error:
            raise HabitusError(
                f"{option} needs a regular expression such as '{example}', but {error}."
            ) from None


def swapped_span(kind: str, replace: bool, span: Span) -> Span:
    """The dates whose stored rows `--replace` deletes; an empty Span without that option."""
    if kind == "users":
        if span:
            raise HabitusError("Users have no dates; give --replace alone to swap them all.")
        return Span(date.min, date.max) if replace else Span()
    if (replace or span) and not (replace and span.since and span.until):
        raise HabitusError("--replace, --since and --until go together; give all three or none.")
    return span
