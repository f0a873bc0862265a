"""Input files on S3, which Python lists and reads as it does those on this disk."""

import glob
import io
import re
from collections.abc import Iterator
from itertools import takewhile

from habitus.engine.buckets import bucket_file_system, files_below, is_folder, key_of
from habitus.engine.files import Files, Listed, python_globs
from habitus.model.paths import BUCKET_SCHEME, is_in_bucket

# Each read is a request.
_BUFFER_BYTES = 2**20


class BucketFiles(Files):
    opened_at_once = 16

    def has_delta_log(self, folder: str) -> bool:
        return is_folder(bucket_file_system(), f"{key_of(folder)}/_delta_log")

    def open(self, path: str) -> io.BufferedReader:
        return io.BufferedReader(bucket_file_system().open_input_file(key_of(path)), _BUFFER_BYTES)

    def _listed(self, pattern: str) -> Listed | None:
        found = [file for each in python_globs(key_of(pattern)) for file in _at_or_below(each)]
        return found or None


def python_files(path: str) -> Files:
    """The files among which Python finds `path` with no engine: those on S3, or on this disk."""
    return BucketFiles() if is_in_bucket(path) else Files()


def _at_or_below(pattern: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """The files that a glob finds. S3 has no globs, so its plain prefix is listed and filtered."""
    files, parts = bucket_file_system(), pattern.split("/")
    plain = [re.sub(r"\[([*?[])]", r"\1", part) for part in takewhile(_is_plain, parts)]
    start, fits = "/".join(plain), re.compile(glob.translate(pattern, seps="/")).match
    for key in [start] if files.get_file_info(start).is_file else files_below(files, start):
        names = key.split("/")
        if len(plain) == len(parts) or fits("/".join(names[: len(parts)])):
            yield BUCKET_SCHEME + key, tuple(names[len(parts) :] or names[-1:])


def _is_plain(part: str) -> bool:
    return not re.search(r"[*?[]", re.sub(r"\[[*?[]]", "", part))
