"""Settings: how a job declares its own, and how a file and KEY=VALUE pairs change them."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.fields import FieldInfo

from habitus.model.errors import HabitusError, unknown

# By default, nothing that is based on fewer people than this is reported or published. A test of
# chance needs this many people too.
MIN_PEOPLE = 10


class Section(BaseModel):
    """The base class of a job's settings: typed, frozen, and closed to unknown keys.

    An attribute's docstring is the description that users see.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        defer_build=True,
    )


class _General(Section):
    seed: int = Field(default=0, ge=0, lt=2**31)
    """The source of all randomness."""


# Each job's class of settings, by the job's name.
Sections = Mapping[str, type[Section]]


@dataclass(frozen=True)
class Settings:
    """All settings. `settings[MotifSettings]` gives one job's, with defaults for those not set."""

    changed: Mapping[type[Section], Section] = field(default_factory=dict)

    def __getitem__[AnySection: Section](self, section: type[AnySection]) -> AnySection:
        return cast(AnySection, self.changed.get(section) or section())

    @property
    def seed(self) -> int:
        return self[_General].seed


def declared(sections: Sections) -> Iterator[tuple[str, FieldInfo]]:
    """Each setting's full name and declaration."""
    yield from _General.model_fields.items()
    for job, section in sections.items():
        for key, declaration in section.model_fields.items():
            yield f"{job}.{key}", declaration


def make_settings(sections: Sections, values: Mapping[str, Any]) -> Settings:
    """Settings from full names, such as `motifs.min_days`, and their values."""
    names = [name for name, _ in declared(sections)]
    by_job: dict[str, dict[str, Any]] = {}
    for name, value in values.items():
        if name not in names:
            raise unknown("setting", name, names)
        job, _, key = name.rpartition(".")
        by_job.setdefault(job, {})[key] = value
    changed = {}
    for job, own in by_job.items():
        section = sections.get(job, _General)
        try:
            changed[section] = section.model_validate(own)
        except ValidationError as error:
            fault = error.errors()[0]
            name = f"{job}.{fault['loc'][0]}".removeprefix(".")
            rule = fault["msg"].replace("Input", "it", 1)
            raise HabitusError(
                f"The setting {name} cannot be {fault['input']!r}: {rule}."
            ) from None
    return Settings(changed)


def load_settings(
    sections: Sections,
    config: Path | None,
    assignments: Iterable[str],
    given: Mapping[str, Any] | None = None,
) -> Settings:
    """Merge the `--config` file, the `--set` assignments and the values `given` by other options.

    Where a setting is given twice, the later of these three wins.
    """
    values = _read_config(config) if config else {}
    for name, text in split_pairs(assignments, "--set").items():
        try:
            values[name] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            values[name] = text  # A bare word, which TOML would want in quotes.
    return make_settings(sections, values | dict(given or {}))


def split_pair(pair: str, option: str, *, may_be_empty: bool = False) -> tuple[str, str]:
    key, equals, value = (part.strip() for part in pair.partition("="))
    if not (key and equals and (value or may_be_empty)):
        raise HabitusError(f"{option} takes NAME=VALUE, but got {pair!r}.")
    return key, value


def split_pairs(pairs: Iterable[str], option: str, *, may_be_empty: bool = False) -> dict[str, str]:
    """The KEY=VALUE arguments of a repeatable option."""
    result: dict[str, str] = {}
    for key, value in (split_pair(pair, option, may_be_empty=may_be_empty) for pair in pairs):
        if result.setdefault(key, value) != value:
            raise HabitusError(f"{option} gives {key} two values; keep one.")
    return result


def _read_config(config: Path) -> dict[str, Any]:
    try:
        document = tomllib.loads(config.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise HabitusError(f"--config needs a TOML file in UTF-8, but {config}: {error}.") from None
    values = {}
    for name, value in document.items():
        if isinstance(value, dict):
            values.update({f"{name}.{key}": inner for key, inner in value.items()})
        else:
            values[name] = value
    return values
