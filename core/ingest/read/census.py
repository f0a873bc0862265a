"""Counts each source's records by their signs, and collects the notices from reading them.

A sign is a named test of a record, such as "parses only day-first": see `udfs.ingest.signs`.
"""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.ingest import raw
from habitus.ingest.read.decoding import NOTICE
from habitus.ingest.read.formats.base import Notice
from habitus.ingest.read.sources import Source
from habitus.ingest.schemas import WRITTEN, completed, shows
from habitus.udfs.ingest.signs import Sign

NO_SIGN = Sign(0)


@dataclass(frozen=True)
class Census:
    """All the records of an input, and the counts from one pass over them.

    `rows` has the columns of `schemas.WRITTEN`. `groups` has the number of `records` for each
    `source` and combination of `signs`. `notices` pairs each notice with its source's number.
    """

    rows: DataFrame
    sources: Sequence[Source]
    groups: pd.DataFrame
    notices: list[tuple[int, Notice]]

    @classmethod
    def take(cls, decoded: DataFrame, sources: Sequence[Source]) -> Census:
        """Count the output of a `Decoder`, and separate its notices from its records."""
        counts = decoded.groupBy("source", "signs", NOTICE).agg(F.count("*").alias("records"))
        groups = counts.toArrow().to_pandas().sort_values(["source", "signs"])
        told = groups[groups[NOTICE].notna()]
        notices = [
            (source, Notice(**json.loads(text)))
            for source, text, times in zip(
                told["source"], told[NOTICE], told["records"], strict=True
            )
            for _ in range(times)
        ]
        rows = completed(decoded.where(F.col(NOTICE).isNull()), WRITTEN)
        return cls(rows, sources, groups[groups[NOTICE].isna()], notices)

    @property
    def records(self) -> int:
        return int(self.groups["records"].sum())

    def count(self, sign: Sign) -> int:
        """The number of records that have every flag of `sign`."""
        return int(self._showing(sign, NO_SIGN)["records"].sum())

    def sources_with(self, sign: Sign, *, unless: Sign = NO_SIGN) -> set[int]:
        """The sources with a record that has every flag of `sign` and no flag of `unless`."""
        return set(self._showing(sign, unless)["source"].tolist())

    def contents(self) -> dict[int, int]:
        """For each source, a hash of its rows as they were written."""
        sums = Counter[int]()
        for source, notice in self.notices:
            sums[source] += notice.content
        return {source: total % 2**64 for source, total in sums.items()}

    def first_path(self, sign: Sign) -> str:
        """The path of the first source with a record that has every flag of `sign`."""
        return self.sources[min(self.sources_with(sign))].path

    def texts_of_one(self, sign: Sign) -> dict[str, str]:
        """The fields, as text, of one record in the first source that has every flag of `sign`."""
        rows = self.rows.where(F.col("source") == min(self.sources_with(sign)))
        for each in sign:
            rows = rows.where(shows(each))
        return raw.as_texts(rows.select(*raw.COLUMNS).limit(1).toArrow().to_pylist()[0])

    def example(self, sign: Sign, *fields: str) -> str:
        """The quoted text of `fields` in a record that has `sign`, for a message."""
        texts = self.texts_of_one(sign)
        return repr(" ".join(texts[field] for field in fields if field in texts))

    def _showing(self, sign: Sign, unless: Sign) -> pd.DataFrame:
        return self.groups[self.groups["signs"] & int(sign | unless) == int(sign)]
