"""Paths and URIs, looked at only through Spark's file systems."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

_URI = re.compile(r"[a-zA-Z][\w+.-]+:/")


def is_uri(path: str) -> bool:
    return bool(_URI.match(path))


def absolute(path: str | os.PathLike[str]) -> str:
    """A URI as it is; a plain path from the root, as the JVM's working folder may be another."""
    text = os.fspath(path)
    return text.rstrip("/") if is_uri(text) else str(Path(text).expanduser().absolute())


def literal(path: str) -> str:
    """`path` with its glob characters escaped."""
    return re.sub(r"([\\*?\[\]{}])", r"\\\1", path)


def readable(uri: str) -> str:
    """The path of a URI that Spark reported, in the form that Spark takes and people type."""
    return re.sub(r"^file:(//)?", "", unquote(uri))


def list_files(spark: SparkSession, pattern: str) -> list[str] | None:
    """The files at or below a glob, or None if it matches nothing.

    Spark does not list files and folders whose names start with a dot or an underscore.
    """
    try:
        found = spark.read.format("binaryFile").option("recursiveFileLookup", True).load(pattern)
    except AnalysisException as error:
        if error.getCondition() == "PATH_NOT_FOUND":
            return None
        raise
    return sorted(map(readable, found.inputFiles()))


def has_delta_log(spark: SparkSession, folder: str) -> bool:
    """Whether Delta has begun a table in `folder`, even one with no commit yet."""
    return list_files(spark, literal(f"{folder}/_delta_log")) is not None
