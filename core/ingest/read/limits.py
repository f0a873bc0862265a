"""Limits on input. Each is far above real data, and keeps memory or time bounded."""

from habitus.model.errors import HabitusError

# The driver holds a few kilobytes for each file, or member of an archive.
MAX_FILES = 250_000
# The characters of a line, and the bytes of a record in a JSON document.
MAX_LINE = 16 * 2**20
MAX_COLUMNS = 20_000
# The lines that a quoted field may span.
MAX_RECORD_LINES = 200
MAX_JSON_DEPTH = 64
# Layers of compression and archives. A .tar.gz has two.
MAX_PACKING_DEPTH = 6
# A file may unpack to this many times its size, or to the bytes below if that is more.
MAX_EXPANSION = 300
MIN_UNPACKED_BYTES = 256 * 2**20
# The cells in the rectangle around a sheet's values, all of which is held in memory.
MAX_SHEET_CELLS = 50_000_000
# The bytes of a remote file that Spark cannot split, and so hands to Python as one value.
MAX_WHOLE_BYTES = 2**31 - 1


class UnreadableError(HabitusError):
    """What is wrong with a file, worded to follow its path."""


def line_too_long() -> UnreadableError:
    return UnreadableError(
        f"has a line or record of over {MAX_LINE // 2**20} MB, which is the limit; save it with "
        "one row a line."
    )


def too_deep() -> UnreadableError:
    return UnreadableError(
        f"nests JSON over {MAX_JSON_DEPTH} levels deep, which is the limit; save it with flat rows."
    )


def require_few_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise UnreadableError(
            f"has over {MAX_COLUMNS:,} columns, which is the limit; save only the needed ones."
        )
