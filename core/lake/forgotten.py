"""The people whom a lake has forgotten. It remembers each by a salted digest, in `runs`."""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from habitus.engine.frames import each_batch, union_of
from habitus.lake.lake import Lake
from habitus.lake.runs import FORGET
from habitus.model.inputs import REJECTS
from habitus.udfs.ingest.people import Digests, known_users, search_rejects

_SALT, _PERSON = "salt", "person "
_FORGOTTEN, _LIFTED = "forgotten", "lifted"


@dataclass(frozen=True)
class Forgotten:
    """The lake's salt, and the digests of the ids of the people who are now forgotten.

    `lifted_by_run` maps the digest of each person who was let in again by `forget --lift` to the
    number of the run that did so.
    """

    salt: str
    digests: frozenset[str]
    lifted_by_run: dict[str, int]

    @classmethod
    def of(cls, lake: Lake) -> Forgotten:
        last = {
            key.removeprefix(_PERSON): (value, run.number)
            for run in lake.runs
            for key, value in run.remembered.items()
            if key.startswith(_PERSON)
        }
        return cls(
            lake.memory(FORGET).get(_SALT) or secrets.token_hex(16),
            frozenset(digest for digest, (value, _) in last.items() if value == _FORGOTTEN),
            {digest: number for digest, (value, number) in last.items() if value == _LIFTED},
        )

    @property
    def people(self) -> Digests:
        return Digests(self.salt, self.digests)

    def to_remember(self, digests: Iterable[str], *, lifted: bool = False) -> dict[str, str]:
        """The entries for `Run.remembered` that mark these people as forgotten, or as lifted."""
        value = _LIFTED if lifted else _FORGOTTEN
        return {_SALT: self.salt} | {_PERSON + digest: value for digest in digests}


def users_among(rows: DataFrame, columns: Iterable[str], people: Digests) -> list[str]:
    """The ids in these columns that belong to `people`, spelled as they are in `rows`.

    Each column holds one id or an array of ids.
    """
    kinds = dict(rows.dtypes)
    ids = (
        rows.select((F.col(name) if kinds[name] == "string" else F.explode(name)).alias("user"))
        for name in columns
    )
    distinct = union_of(ids).dropna().distinct()
    return [user for (user,) in each_batch(distinct, known_users, "user string", people).collect()]


def searched(rejects: DataFrame, people: Digests) -> DataFrame:
    """The rejected rows, plus `named`, `unowned` and `in_source`: see `search_rejects`."""
    schema = f"{REJECTS.ddl()}, named array<string>, unowned boolean, in_source boolean"
    return each_batch(rejects.select(*REJECTS.names), search_rejects, schema, people)
