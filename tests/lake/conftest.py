import pytest


@pytest.fixture
def add(lake, tmp_path):
    """Ingests lines under a header; gives the counts of kept, duplicate and rejected rows."""

    def add(
        *lines, name="latest.csv", kind="visits", header="user,time,location,activity", **options
    ):
        (tmp_path / name).write_text("\n".join([header, *lines]))
        add.run = lake.ingest(kind, tmp_path / name, **options)
        counts = add.run.row_counts
        outcomes = kind, "corrected", "duplicates", "rejects", "left_out", "paired"
        assert counts["read"] == sum(counts[outcome] for outcome in outcomes)
        return counts[kind], counts["duplicates"], counts["rejects"]

    return add
