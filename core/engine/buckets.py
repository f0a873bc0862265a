"""S3 and the stores that speak its protocol, for the embedded engine.

delta-rs and Sail take the address and the keys from the variables AWS_*, and pyarrow the keys.
"""

import os
from functools import cache

from pyarrow import fs

from habitus.model.paths import BUCKET_SCHEME

_ADDRESS_VARIABLES = "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"


@cache
def bucket_file_system() -> fs.S3FileSystem:
    """Left to itself, pyarrow would go to Amazon whichever server the variables name."""
    address = next(filter(None, map(os.environ.get, _ADDRESS_VARIABLES)), None)
    return fs.S3FileSystem(endpoint_override=address)


def key_of(uri: str) -> str:
    """`bucket/name`, which is how pyarrow names an object."""
    return uri.removeprefix(BUCKET_SCHEME).rstrip("/")


def is_folder(files: fs.FileSystem, path: str) -> bool:
    return bool(files.get_file_info(path).type == fs.FileType.Directory)


def files_below(files: fs.FileSystem, folder: str) -> list[str]:
    """The files in a folder and in its subfolders, in order. A missing folder has none."""
    found = files.get_file_info(fs.FileSelector(folder, allow_not_found=True, recursive=True))
    return sorted(each.path for each in found if each.is_file)
