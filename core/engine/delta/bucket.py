"""A store on S3, for the embedded engine."""

from typing import TYPE_CHECKING

from pyarrow import fs

from habitus.engine.buckets import bucket_file_system, files_below, key_of
from habitus.engine.delta.delta_rs import LOG, DeltaRsStore
from habitus.engine.delta.lease import Lease
from habitus.engine.delta.local import scratch_store
from habitus.engine.delta.store import FOLDER_FILE
from habitus.model.paths import as_uri

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


# S3 has no empty folders, so this file stands in one. Every reader of Parquet and Delta skips it.
_PLACEHOLDER = "_started_habitus"


class BucketStore(DeltaRsStore):
    folder = None

    def __init__(self, root: str) -> None:
        super().__init__(as_uri(root), bucket_file_system(), key_of(root))

    def new_lock(self) -> Lease:
        return Lease(self)

    def stage(self, frame: DataFrame, folder: str) -> int:
        scratch = scratch_store()
        rows = scratch.stage(frame, "staged")
        self._add_placeholder(self._folder(folder).path)
        for file in (scratch.folder / "staged").glob("*.parquet"):
            target = self._folder(folder) / file.name
            fs.copy_files(str(file), target, destination_filesystem=self._files)
        return rows

    def subfolders(self, folder: str) -> list[str]:
        inside = self._folder(folder) / ""
        paths = files_below(self._files, self._folder(folder).path)
        return sorted({path.removeprefix(inside).partition("/")[0] for path in paths})

    def make_folder(self, folder: str) -> None:
        self._files.open_output_stream(self._folder(folder) / FOLDER_FILE).close()

    def _prepare(self, name: str) -> None:
        if not self._is_begun(name):
            self._add_placeholder(self._folder(name) / LOG)

    def _adopt(self, staged: str, path: str) -> None:
        self._files.copy_file(staged, path)

    def _add_placeholder(self, folder: str) -> None:
        self._files.open_output_stream(f"{folder}/{_PLACEHOLDER}").close()
