"""Identifies a file by its first bytes. Names are not trusted: a Parquet file may end in .gzip."""

import re

GZIP, BZIP2, ZSTD, LZ4, XZ = COMPRESSIONS = "gzip", "bz2", "zstd", "lz4", "xz"
ZIP, TAR, OLD_WORKBOOK = "zip", "tar", "xls"
PARQUET, ARROW_FILE, ARROW_STREAM = TABLES = "Parquet", "Feather", "Arrow stream"
GPX, TEXT = "GPX", "text"

_BOM_AND_SPACE = rb"(\xef\xbb\xbf)?\s*"
_READ = {
    GZIP: rb"\x1f\x8b",
    BZIP2: rb"BZh\d(1AY&SY|\x17rE8P)",
    ZSTD: rb"\x28\xb5\x2f\xfd",
    LZ4: rb"\x04\x22\x4d\x18",
    XZ: rb"\xfd7zXZ\0",
    ZIP: rb"PK(\x03\x04|\x05\x06)",
    TAR: rb".{257}ustar(\0|  \0)",
    OLD_WORKBOOK: rb"\xd0\xcf\x11\xe0",
    PARQUET: rb"PAR1[^\t\n\r -~]",
    ARROW_FILE: rb"ARROW1\0",
    ARROW_STREAM: rb"\xff\xff\xff\xff",
    GPX: _BOM_AND_SPACE + rb"(<[?!].*?>\s*|\]>\s*)*+<(\w+:)?gpx\b",
}
# These hold no rows, so in a folder they are named and passed over.
DOCUMENTS = {
    "a PDF document": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a",
    "a web page": _BOM_AND_SPACE + rb"(?i:<!doctype html|<html)",
}
OFFICE_DOCUMENT = "an office document that is no workbook"
_NOT_READ = {
    "a 7-Zip archive": rb"7z\xbc\xaf",
    "a RAR archive": rb"Rar!\x1a",
    "an SQLite database or GeoPackage": rb"SQLite format 3\0",
    "a DuckDB database": rb".{8}DUCK.\0",
    "an Access database": rb"\0\x01\0\0Standard (Jet|ACE)",
    "an ORC file": rb"ORC[^\t -~]",
    "a Feather file of version 1": rb"FEA1\0",
    "an Avro file": rb"Obj\x01",
    "an HDF5 or NetCDF file": rb"\x89HDF|CDF[\x01\x02]",
    "a shapefile": rb"\0\0\x27\x0a",
    "a Garmin FIT file": rb"[\x0c\x0e].{7}\.FIT",
    "a Python pickle": rb"\x80[\x02-\x05]",
    "a NumPy file": rb"\x93NUMPY",
    "an R data file": rb"RD[AX][23]\n|X\n\0\0\0",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an SPSS file": rb"\$FL[23]@",
    "a Stata file": rb"<stata_dta>",
    "a KML file": _BOM_AND_SPACE + rb"(<[?!].*?>\s*)*+<kml\b",
    "an XML file": _BOM_AND_SPACE + rb"(<\?xml|<[\w:]+[^<>\n]*>\s*<)",
}
_SIGNATURES = {
    kind: re.compile(pattern, re.DOTALL)
    for kind, pattern in (_READ | DOCUMENTS | _NOT_READ).items()
}


def kind_of(head: bytes) -> str:
    """One of the formats above that habitus reads, or else what the file is, in words."""
    return next(
        (kind for kind, signature in _SIGNATURES.items() if signature.match(head[:4096])), TEXT
    )
