"""Compressed files and archives, and the limits on what any file may hold."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import tracemalloc
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from habitus import HabitusError
from habitus.ingest.read import limits
from habitus.ingest.read.formats.unpacking import is_wanted
from reading import cells_of

HEADER = b"user,time,location\n"


def of(user):
    return HEADER + f"{user},2024-03-04 08:05,a\n".encode()


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        bz2.compress,
        lzma.compress,
        lambda data: pa.compress(data, "zstd", asbytes=True),
        lambda data: zipped({"a": data}),
        lambda data: lzma.compress(tarred({"a": data})),
    ],
    ids=["gzip", "bz2", "xz", "zstd", "zip", "tar.xz"],
)
def test_a_packed_file_is_told_by_its_bytes_and_known_again_unpacked(ingest, pack):
    assert ingest(pack(of("u"))).rows["user_id"] == ["u"]
    assert "ingested before" in ingest(of("u").replace(b"\n", b"\r\n"))


@pytest.mark.spark
@pytest.mark.parametrize("pack", [zipped, tarred])
def test_an_archive_is_read_as_a_folder_is_and_writes_nothing(read, write, tmp_path, pack):
    pq.write_table(
        pa.table({"time": ["2024-03-04 08:05"], "location": ["a"]}), parquet := io.BytesIO()
    )
    members = {
        "./a.csv": of("a"),
        "../../out.csv": of("b"),
        f"{tmp_path}/absolute.csv.gz": gzip.compress(of("c")),
        "inner.zip": zipped({"user=d/part": parquet.getvalue()}),
        "README.txt": b"About",
        "_old/e.csv": of("e"),
        "__MACOSX/._a.csv": b"\0\5",
    }
    path = write(pack(members), "all")
    before = set(tmp_path.parent.rglob("*.csv*"))
    rows = read(path)
    assert rows["user_id"] == list("abcd")
    assert rows.notes[0] == f"Not read: {path}/README.txt, {path}/_old/e.csv."
    assert set(tmp_path.parent.rglob("*.csv*")) == before
    assert read(path, files="a.*")["user_id"] == ["a"]


def test_a_link_in_an_archive_is_not_followed(read, write):
    rows = read(tarred({"a.csv": of("a"), "b.csv": str(write(of("b"), "b.csv"))}))
    assert (rows["user_id"], rows.notes[0][-7:]) == (["a"], "/b.csv.")


def test_a_delta_table_in_an_archive_is_refused(read):
    with pytest.raises(HabitusError, match="holds a Delta table"):
        read(zipped({"t/a.csv": of("a"), "t/_delta_log/0.json": b"{}"}))


def test_a_folder_that_cannot_be_listed_is_not_passed_over(read, write, monkeypatch):
    def scandir(path, listing=os.scandir):
        if str(path).endswith("june"):
            raise PermissionError(13, "Permission denied", path)
        return listing(path)

    write(of("b"), "june/b.csv")
    monkeypatch.setattr(os, "scandir", scandir)
    with pytest.raises(HabitusError, match="june cannot be listed: Permission denied"):
        read(write(of("a")).parent)


def test_a_hidden_file_is_read_if_it_is_named_itself(read, write):
    assert read(write(of("b"), "_b.csv"))["user_id"] == ["b"]


def repeated(first, piece, megabytes):
    """A small gzip file that holds `first`, and then very many of `piece`."""
    return gzip.compress(first) + gzip.compress(piece * (2**20 // len(piece))) * megabytes


def packed_deep(data, layers):
    return packed_deep(gzip.compress(data), layers - 1) if layers else data


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: repeated(b"", b"x", 1000), "line or record of over 16 MB"),
        (lambda: repeated(of("u") * 9000, b"x", 1000), "line or record of over 16 MB"),
        (lambda: repeated(b'[{"user": "', b"x", 1000), "line or record of over 16 MB"),
        (lambda: repeated(b'[{"user": [', b"[],", 1000), "line or record of over 16 MB"),
        (lambda: repeated(b'[{"user": ', b"[", 1000), "over 64 levels deep"),
        (lambda: b'{"user": 1}\n' * 50_000 + b'{"a": ' * 5000 + b"1" + b"}" * 5000, "levels deep"),
        (lambda: (b",".join([b"c1"] * 100_000) + b"\n") * 3, "over 20,000 columns"),
        (lambda: repeated(b"", b"1,", 15), "over 20,000 columns"),
        (lambda: repeated(b"<gpx>", b"<a>", 1000), "damaged"),
        (lambda: packed_deep(of("u"), 8), "over 6 layers deep"),
    ],
    ids=[
        "line",
        "late line",
        "JSON text",
        "JSON record",
        "JSON depth",
        "JSON line",
        "columns",
        "one wide line",
        "XML depth",
        "layers",
    ],
)
def test_input_past_a_limit_is_refused_in_little_memory(make, message):
    data = make()
    tracemalloc.start()
    try:
        with pytest.raises(HabitusError, match=message):
            cells_of(data)
        assert tracemalloc.get_traced_memory()[1] < 8 * limits.MAX_LINE
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "pack", [gzip.compress, lambda data: zipped({"a": data})], ids=["gzip", "zip"]
)
def test_a_file_that_unpacks_too_far_is_refused_with_code_2(ingest, monkeypatch, pack):
    monkeypatch.setattr(limits, "MIN_UNPACKED_BYTES", 2**20)
    printed = ingest(pack(of("u") + (b" " * 999 + b"\n") * 4000), code=2)
    assert "unpacks to over 300 times its size" in printed


@pytest.mark.parametrize(
    ("name", "is_data"),
    [("LICENSE", False), ("licence.txt", False), ("license_plate_reads.csv", True)],
)
def test_a_licence_is_skipped_but_not_data_whose_name_begins_like_one(name, is_data):
    assert is_wanted(f"folder/{name}", None) == is_data
