"""Each released format has a stored lake here, with every table, that later versions must open."""

import shutil
from pathlib import Path

import pytest

from habitus.lake.runs import FORMAT_VERSION
from support import stored_tables


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_lake_opens_whole_and_takes_new_rows(lake, tmp_path, version):
    shutil.unpack_archive(Path(__file__).with_name(f"format-{version}.tar.xz"), lake.root)
    stored = stored_tables(lake.root)
    for name in "visits", "encounters", "usage", "rejects", "motifs", "pecs", "profile_model":
        assert lake.table(name).count() == len(stored[name]) > 0

    (tmp_path / "new.csv").write_text("user,time,location\nnew,2024-01-02 12:00,a\n")
    lake.ingest("visits", tmp_path / "new.csv")
    assert (
        lake.run("trajectories")["trajectories"].row_counts["trajectories"]
        == len(stored["trajectories"]) + 1
    )
