"""Reads Excel and OpenDocument workbooks with calamine, and converts each sheet to CSV."""

import csv
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, BinaryIO

from habitus.ingest.read.limits import MAX_SHEET_CELLS, UnreadableError

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook

_ROWS_AT_ONCE = 2000
# A spreadsheet keeps 15 digits of a number.
_FIRST_ROUNDED = 1e15
_ADDRESS = re.compile(rb'\br="([A-Z]+)(\d+)"')
_WIDE_ADDRESS = re.compile(rb'\br="([A-Z]{2,})\d')


def is_workbook(archive: zipfile.ZipFile) -> bool:
    names = set(archive.namelist())
    if "mimetype" in names:
        return b"opendocument.spreadsheet" in archive.read("mimetype")
    return bool(names & {"xl/workbook.xml", "xl/workbook.bin"})


def require_small_sheets(archive: zipfile.ZipFile) -> None:
    """Raise if the cell addresses of an .xlsx sheet span more than `MAX_SHEET_CELLS`.

    calamine allocates the whole rectangle, so one stray cell in the far corner would need 500 GB.
    """
    for name in archive.namelist():
        if not re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
            continue
        last_row, last_column, tail = 0, b"Z", b""
        with archive.open(name) as sheet:
            while chunk := sheet.read(2**20):
                text, tail = tail + chunk, chunk[-40:]
                columns = {last_column, *_WIDE_ADDRESS.findall(text)}
                last_column = max(columns, key=lambda letters: (len(letters), letters))
                addresses = _ADDRESS.findall(text[-4096:]) or _ADDRESS.findall(text)
                last_row = max([last_row, *(int(row) for _, row in addresses)])
        width = sum((letter - 64) * 26**place for place, letter in enumerate(last_column[::-1]))
        if last_row * width > MAX_SHEET_CELLS:
            raise UnreadableError(
                f"has a sheet that reaches {last_column.decode()}{last_row}, which is over the "
                f"limit of {MAX_SHEET_CELLS:,} cells; delete its stray cells, or save it as CSV."
            )


def sheets(file: BinaryIO) -> Iterator[tuple[str, bool, Iterator[bytes] | None]]:
    """Each sheet's name, whether it is the only one, and its CSV unless it is hidden."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    file.seek(0)
    with _explained():
        book = CalamineWorkbook.from_filelike(file)
    found = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    for sheet in found:
        is_shown = sheet.visible == SheetVisibleEnum.Visible
        yield sheet.name, len(found) == 1, _as_csv(book, sheet.name) if is_shown else None


@contextmanager
def _explained() -> Iterator[None]:
    from python_calamine import CalamineError

    try:
        yield
    except CalamineError as error:
        raise UnreadableError(
            f"cannot be read as a workbook ({error}); save it as .xlsx with no password, or as CSV."
        ) from None


def _as_csv(book: CalamineWorkbook, name: str) -> Iterator[bytes]:
    with _explained():
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    rows = sheet.iter_rows() if sheet.start else iter(())
    while some := list(islice(rows, _ROWS_AT_ONCE)):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(_as_typed, row) for row in some)
        yield text.getvalue().encode()


def _as_typed(cell: object) -> object:
    """A cell as a person would have typed it: a spreadsheet holds 7 as the float 7.0.

    A number of over 15 digits is written with an exponent, so that it is seen to be rounded.
    """
    if not isinstance(cell, float):
        return cell
    if abs(cell) >= _FIRST_ROUNDED:
        return f"{cell:.14E}"
    return int(cell) if cell.is_integer() else cell
