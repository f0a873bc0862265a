"""Tidy tables for notebooks. pandas escapes every value."""

from collections.abc import Iterable, Sequence
from html import escape

import pandas as pd

from habitus.model.findings import Finding


def table_html(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    with pd.option_context("display.max_colwidth", None):
        table = pd.DataFrame(map(list, rows), columns=header)
        return str(
            table.to_html(index=False, justify="left", na_rep="", float_format="{:.4g}".format)
        )


def findings_html(findings: Sequence[Finding], notes: Iterable[str] = ()) -> str:
    """A table of findings, and the notes below it."""
    header = "finding", "verdict", "text", "value", "low", "high", "chance", "people"
    rows = ([getattr(finding, name) for name in header] for finding in findings)
    items = "".join(f"<li>{escape(note)}</li>" for note in notes)
    return (table_html(header, rows) if findings else "") + f"<ul>{items}</ul>" * bool(items)
