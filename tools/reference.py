"""Writes docs/reference from the declarations of the tables, settings, fields and presets."""

import json
from collections.abc import Iterable
from pathlib import Path

from habitus.ingest.options import presets
from habitus.ingest.read.fields import FIELDS, KIND_FIELDS
from habitus.jobs.registry import JOBS
from habitus.model.inputs import INPUTS
from habitus.model.schema import People
from habitus.model.settings import declared

FOLDER = Path(__file__).parents[1] / "docs" / "reference"


def table(header: str, rows: Iterable[Iterable[str]]) -> str:
    lines = [header.split(","), ["---"] * len(header.split(",")), *rows]
    return "".join(
        f"| {' | '.join(cell.replace('|', '&#124;') for cell in line)} |\n" for line in lines
    )


def about_people(people: People) -> str:
    declared = {
        "People are named in": people.named_in,
        "Places or labels are in": people.labels,
        "`publish` leaves out": people.withheld,
        "People are counted in": [people.counted_in] if people.counted_in else [],
    }
    return "".join(
        f" {what} {', '.join(f'`{name}`' for name in names)}."
        for what, names in declared.items()
        if names
    )


def tables() -> str:
    return "\n".join(
        f"## {name}\n\n{each.comment}."
        + (f" Made by `habitus {job}`." if (job := JOBS.catalog.job_of(name)) else "")
        + " It is computed when it is asked for." * (name in JOBS.catalog.views)
        + about_people(each.people)
        + "\n\n"
        + table(
            "Column,Type,Meaning", ((f"`{c.name}`", f"`{c.type}`", c.comment) for c in each.columns)
        )
        for name, each in {**JOBS.catalog, **JOBS.catalog.views}.items()
    )


def settings() -> str:
    rows = (
        (
            f"`{name}`",
            "unset" if field.default is None else f"`{json.dumps(field.default)}`",
            field.description or "",
        )
        for name, field in declared(JOBS.sections)
    )
    intro = (
        "Give a setting as `--set motifs.min_days=3`, or under `[motifs]` in a `--config` TOML "
        "file."
    )
    return f"{intro}\n\n{table('Setting,Default,Meaning', rows)}"


def inputs() -> str:
    fields = (
        (
            f"`{name}`",
            ", ".join(kind for kind in INPUTS if name in KIND_FIELDS[kind]),
            field.meaning,
            ", ".join(f"{field.synonyms} {field.last_resort}".split()),
        )
        for name, field in FIELDS.items()
    )
    known = (
        (
            f"`{name}`",
            each["kind"],
            each["description"],
            "yes" if each["tried"] else "no",
            each["source"],
        )
        for name, each in presets().items()
    )
    return (
        "## Fields\n\nCase, padding and punctuation in a column's name do not matter.\n\n"
        + table("Field,Kinds,Meaning,Also found as", fields)
        + "\n## Presets\n\n"
        + table("Preset,Kind,Data set,Tried on a real file,Checked against", known)
    )


def pages() -> dict[Path, str]:
    """Each page's path and text."""
    return {
        FOLDER / f"{body.__name__}.md": f"# {title}\n\n<!-- Written by `make docs`. -->\n\n{body()}"
        for title, body in (
            ("Tables", tables),
            ("Settings", settings),
            ("Fields and presets", inputs),
        )
    }


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, "utf-8")
