"""A store on this disk. A commit links staged files into place, so no row is written twice."""

import os
import shutil
import stat
import weakref
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow.parquet as pq
from pyarrow import fs

from habitus.engine.delta.delta_rs import LOG, DeltaRsStore
from habitus.model.paths import without_file_scheme

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class LocalStore(DeltaRsStore):
    folder: Path

    def __init__(self, root: str) -> None:
        self.folder = Path(without_file_scheme(root))
        super().__init__(root, fs.LocalFileSystem(), str(self.folder))

    def uri(self, name: str) -> str:
        return f"file:{self.folder / name}"

    def stage(self, frame: DataFrame, folder: str) -> int:
        from habitus.engine.parquet import write_with_pyarrow

        self.make_folder(folder)
        write_with_pyarrow(frame, self.folder / folder)
        files = (self.folder / folder).glob("*.parquet")
        return sum(pq.read_metadata(file).num_rows for file in files)

    def subfolders(self, folder: str) -> list[str]:
        return [path.name for path in (self.folder / folder).glob("*") if path.is_dir()]

    def make_folder(self, folder: str) -> None:
        self._make_top_folder(folder.partition("/")[0])
        (self.folder / folder).mkdir(parents=True, exist_ok=True)

    def _prepare(self, name: str) -> None:
        self.make_folder(f"{name}/{LOG}")

    def _adopt(self, staged: str, path: str) -> None:
        Path(path).unlink(missing_ok=True)
        os.link(staged, path)

    def _make_top_folder(self, name: str) -> None:
        """Give it the permissions of `runs`. In a new lake, only its owner (or group) may enter."""
        self.folder.mkdir(parents=True, exist_ok=True)
        runs, is_for_group = self.folder / "runs", self.folder.stat().st_mode & stat.S_ISGID
        mode = runs.stat().st_mode if runs.is_dir() else 0o770 if is_for_group else 0o700
        (self.folder / name).mkdir(stat.S_IMODE(mode), exist_ok=True)


def scratch_store() -> LocalStore:
    """A temporary store, whose files are deleted when it is garbage-collected."""
    from habitus.engine.scratch import new_scratch_path

    scratch = LocalStore(str(new_scratch_path()))
    weakref.finalize(scratch, shutil.rmtree, scratch.folder, ignore_errors=True)
    return scratch
