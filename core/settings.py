"""Settings from a TOML file and KEY=VALUE pairs, over the defaults."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from habitus.conf.defaults import Section, Settings
from habitus.errors import HabitusError, unknown


def declared() -> Iterator[tuple[str, FieldInfo]]:
    """Each setting's full name and declaration."""
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, Section):
            for key, inner in type(field.default).model_fields.items():
                yield f"{name}.{key}", inner
        else:
            yield name, field


def split_pairs(pairs: Iterable[str], option: str) -> dict[str, str]:
    """The KEY=VALUE arguments of a repeatable option."""
    result: dict[str, str] = {}
    for pair in pairs:
        key, equals, value = (part.strip() for part in pair.partition("="))
        if not (key and equals and value):
            raise HabitusError(f"{option} takes NAME=VALUE, but got {pair!r}.")
        if result.setdefault(key, value) != value:
            raise HabitusError(f"{option} gives {key} two values; keep one.")
    return result


def make_settings(values: Mapping[str, Any]) -> Settings:
    """Settings from full names, such as `motifs.min_days`, and their values."""
    names = [name for name, _ in declared()]
    nested: dict[str, Any] = {}
    for name, value in values.items():
        if name not in names:
            raise unknown("setting", name, names)
        section, _, key = name.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[key] = value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        fault = error.errors()[0]
        name = ".".join(map(str, fault["loc"][:2]))
        rule = fault["msg"].replace("Input", "it", 1)
        raise HabitusError(f"The setting {name} cannot be {fault['input']!r}: {rule}.") from None


def load_settings(config: Path | None = None, assignments: Iterable[str] = ()) -> Settings:
    """The settings of `--config` and `--set`; the second wins."""
    values = _read_config(config) if config else {}
    for name, text in split_pairs(assignments, "--set").items():
        try:
            values[name] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            values[name] = text  # A bare word, which TOML would want in quotes.
    return make_settings(values)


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
