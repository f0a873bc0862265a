"""What one pass over all the records shows: their signs by source, and the readers' notices."""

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
    """`groups` has the number of `records` for each `source` and set of `signs`."""

    rows: DataFrame
    sources: Sequence[Source]
    groups: pd.DataFrame
    notices: list[tuple[int, Notice]]

    @classmethod
    def take(cls, decoded: DataFrame, sources: Sequence[Source]) -> Census:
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
        """The records that show all of `sign`."""
        return int(self._showing(sign, NO_SIGN)["records"].sum())

    def sources_with(self, sign: Sign, *, unless: Sign = NO_SIGN) -> set[int]:
        """Those with a record that shows all of `sign`, and none of `unless`."""
        return set(self._showing(sign, unless)["source"].tolist())

    def contents(self) -> dict[int, int]:
        """For each source, a hash of its rows as they were written."""
        sums = Counter[int]()
        for source, notice in self.notices:
            sums[source] += notice.content
        return {source: total % 2**64 for source, total in sums.items()}

    def first_path(self, sign: Sign) -> str:
        return self.sources[min(self.sources_with(sign))].path

    def texts_of_one(self, sign: Sign) -> dict[str, str]:
        """The fields of a record, in the first source that has one, which shows all of `sign`."""
        rows = self.rows.where(F.col("source") == min(self.sources_with(sign)))
        for each in sign:
            rows = rows.where(shows(each))
        return raw.as_texts(rows.select(*raw.COLUMNS).limit(1).toArrow().to_pylist()[0])

    def example(self, sign: Sign, *fields: str) -> str:
        """Those fields of such a record, for a message."""
        texts = self.texts_of_one(sign)
        return repr(" ".join(texts[field] for field in fields if field in texts))

    def _showing(self, sign: Sign, unless: Sign) -> pd.DataFrame:
        return self.groups[self.groups["signs"] & int(sign | unless) == int(sign)]
