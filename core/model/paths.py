"""Paths, globs and URIs as text. It imports no engine, so the CLI can check its arguments first."""

import os
import re
import stat
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from habitus.model.errors import HabitusError

PathLike = str | os.PathLike[str]
BUCKET_SCHEME = "s3://"
# The fitted weights of the forecast, within the package `habitus.conf`.
WEIGHTS_FILE = "forecast/weights.json"

# Marker, metadata and temporary files that programs leave beside data files. They hold no data.
_BY_PRODUCT = re.compile(
    r"_(SUCCESS|SYNTHETIC|(common_)?metadata|(started|committed)_.*|delta_log|temporary)|__MACOSX"
    r"|\.(.*\.crc|_.*|DS_Store|git.*|ipynb_checkpoints|~lock\..*)"
)
_URI = re.compile(r"[a-zA-Z][\w+.-]+:/")


def is_uri(path: str) -> bool:
    return bool(_URI.match(path))


def is_remote(path: PathLike) -> bool:
    """Whether `path` is the URI of a store other than a local disk."""
    return is_uri(without_file_scheme(os.fspath(path)))


def is_in_bucket(path: PathLike) -> bool:
    return os.fspath(path).startswith(BUCKET_SCHEME)


def without_file_scheme(path: str) -> str:
    return re.sub(r"^file:(//)?(?=/)", "", path)


def absolute(path: PathLike) -> str:
    """A plain path made absolute, as the JVM may have another working folder. A URI stays a URI."""
    text = os.fspath(path)
    return text.rstrip("/") if is_uri(text) else str(Path(text).expanduser().absolute())


def on_this_disk(path: PathLike) -> Path | None:
    """The local file or folder that `path` names; None for a URI or a glob, left to the engine."""
    text = os.fspath(path)
    if is_uri(text):
        return None
    local = Path(text).expanduser()
    return local if literal(text) == text or local.exists() else None


def is_by_product(name: str) -> bool:
    return bool(_BY_PRODUCT.fullmatch(name))


def is_hidden(name: str) -> bool:
    """Whether Spark's listing would leave out a file or folder of this name."""
    return (name.startswith(".") and name != "..") or (name.startswith("_") and "=" not in name)


def literal(path: str) -> str:
    """`path` with its glob characters escaped."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def as_uri(path: str) -> str:
    """The URI that Sail and delta-rs take for an absolute path on this disk or in an S3 bucket."""
    if not is_in_bucket(path):
        return Path(without_file_scheme(path)).as_uri()
    # Sail finds no table under a name that a URI would have to escape.
    if odd := re.search(r"[^\w./:=+()@,-]", path, re.ASCII):
        raise HabitusError(
            f"The embedded engine cannot keep a table in a bucket under a name with {odd[0]!r}, as "
            f"in {path}; choose another name, or give it to Spark as s3a://."
        )
    return path


def readable(uri: str) -> str:
    """The path of a URI that Spark reported, in the form that Spark takes and people type."""
    return without_file_scheme(unquote(uri))


def make_private(folder: Path) -> None:
    """Create a folder that only its owner can enter, or restrict an existing empty folder.

    A folder that has been set up for a group, with the setgid bit, is left as it is.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    status = folder.stat()
    if not (status.st_mode & stat.S_ISGID or any(folder.iterdir())):
        with suppress(PermissionError):  # The folder belongs to another account.
            folder.chmod(0o700)
