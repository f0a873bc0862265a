from pathlib import Path

import pytest

from habitus.model.paths import on_this_disk


@pytest.mark.parametrize(
    "path", ["s3a://bucket/taps", "file:/data/taps", "taps/*.csv", "day[12].csv", "{a,b}.csv"]
)
def test_uris_and_globs_are_left_to_spark(path):
    assert on_this_disk(path) is None


def test_a_plain_path_is_local_whether_or_not_it_exists():
    assert on_this_disk("no such folder") == Path("no such folder")
    assert on_this_disk("~/lake") == Path.home() / "lake"


def test_a_name_with_brackets_means_itself_where_it_exists(tmp_path):
    file = tmp_path / "taps [copy].csv"
    file.touch()
    assert on_this_disk(file) == file
