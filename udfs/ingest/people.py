"""Recognises forgotten people by digests of their ids, among users and in rejected rows."""

import hmac
import json
import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from habitus.model.reasons import GARBLED, NO_USER
from habitus.udfs.ingest.labels import PADDING, WHOLE_FLOAT, tidy, without_point_zero

USER_FIELDS = ("user", "user_a", "user_b")
_SEPARATORS = r"[\W_]"
_MAX_WORDS_OF_AN_ID, _MAX_WORDS_SEARCHED = 8, 2000


def as_ingested(user: str) -> str:
    """An id as ingest reads it from a file."""
    return re.sub(WHOLE_FLOAT, r"\1", unicodedata.normalize("NFC", user).strip(PADDING))


@dataclass(frozen=True)
class Digests:
    """Some people, known by the digests of their ids under a lake's salt."""

    salt: str
    digests: Collection[str] = frozenset()
    # The ids themselves, if they are at hand. Comparing those is far faster.
    ids: Collection[str] = ()

    def of(self, user: str) -> str:
        return hmac.digest(self.salt.encode(), as_ingested(user).encode(), "sha256").hex()

    def __contains__(self, user: str) -> bool:
        return self.of(user) in self.digests

    def found_in(self, text: str) -> set[str]:
        """The digests of the people whose id appears in `text` as one or more whole words."""
        # Words and single separators alternate, so an id may begin or end with either.
        parts = re.split(f"({_SEPARATORS})", text)[: 2 * _MAX_WORDS_SEARCHED]
        runs = (
            "".join(parts[start : end + 1])
            for start in range(0, len(parts), 2)
            for end in range(start, min(start + 2 * _MAX_WORDS_OF_AN_ID, len(parts)), 2)
        )
        return {digest for digest in map(self.of, set(runs)) if digest in self.digests}


def known_users(users: pa.RecordBatch, people: Digests) -> pa.RecordBatch:
    """The rows of a column of distinct ids that are among `people`."""
    if people.ids:
        ids = without_point_zero(tidy(users[0]))
        return users.filter(pc.is_in(ids, pa.array(map(as_ingested, people.ids), pa.string())))
    return users.filter(pa.array([user in people for user in users[0].to_pylist()], pa.bool_()))


def search_rejects(rejects: pa.RecordBatch, people: Digests) -> pa.RecordBatch:
    """Add the columns `named`, `unowned` and `in_source` to rows of `rejects`.

    `named` lists the digests of the `people` whom the row names. `unowned` says that the row could
    be anyone's, as it has no user or did not split properly. `in_source` says that its file's path
    holds the id of one of `people`.
    """
    named, unowned = [], []
    for raw, reason in zip(rejects["raw"].to_pylist(), rejects["reason"].to_pylist(), strict=True):
        fields = json.loads(raw or "{}")
        users = [fields[name] for name in USER_FIELDS if name in fields]
        digests = {people.of(user) for user in users if user in people}
        if reason in GARBLED:  # An id may have ended up anywhere.
            digests = digests.union(*map(people.found_in, fields.values()))
        named.append(sorted(digests))
        unowned.append(reason in (*GARBLED, NO_USER))
    sources = rejects["source"].fill_null("").dictionary_encode()
    in_path = [bool(people.found_in(path)) for path in sources.dictionary.to_pylist()]
    return (
        rejects.append_column("named", pa.array(named, pa.list_(pa.string())))
        .append_column("unowned", pa.array(unowned, pa.bool_()))
        .append_column("in_source", pa.array(in_path, pa.bool_()).take(sources.indices))
    )
