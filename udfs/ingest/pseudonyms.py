"""Puts keyed digests in the place of user ids, as rows are read."""

import hmac
import re
import secrets
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from habitus.native.ingest.numbering import number_pairs
from habitus.native.shared.chance import text_keys
from habitus.udfs.ingest.people import USER_FIELDS, as_ingested
from habitus.udfs.shared.arrow import encode, numbers, text_bytes

# A pseudonym is "p" and 20 hex digits (80 bits). The letter keeps a spreadsheet from reading it as
# a number.
_PREFIX, _DIGITS = "p", 20
_FIRST_SLOTS, _MOST_SLOTS = 2**12, 2**24
# For each text field, the column of its parsed value. Null there means that the text was
# unreadable.
_UNREAD = {
    "time": "time_clock_us",
    "date": "time_clock_us",
    "end": "end_clock_us",
    "duration": "duration_us",
    "lat": "north",
    "lon": "east",
    "count": "count_number",
}
_HIDDEN = "(hidden)"


@dataclass(frozen=True)
class Key:
    """The secret key from which pseudonyms are made, by HMAC-SHA256. Its repr omits the secret."""

    secret: bytes = field(repr=False)

    def digest(self, text: str) -> str:
        return hmac.digest(self.secret, text.encode(errors="replace"), "sha256").hex()[:_DIGITS]

    def pseudonym(self, user: str) -> str:
        """The pseudonym of an id, which is first normalised as ingest would read it from a file."""
        return _PREFIX + self.digest(as_ingested(user))

    def file_label(self, path: str) -> str:
        """A label to show in place of a path, which may hold an id. It keeps .gz or .bz2."""
        return f"file-{self.digest(path)[:12]}{''.join(re.findall(r'[.](?:gz|bz2)$', path))}"


def is_pseudonym(user: str) -> bool:
    return bool(re.fullmatch(f"{_PREFIX}[0-9a-f]{{{_DIGITS}}}", user))


class Pseudonyms:
    """Makes pseudonyms for one task, with a cache.

    An HMAC is slow, so each id's pseudonym is kept, and found again by two fast hashes of the id.
    """

    def __init__(self, key: Key) -> None:
        self._key, self._seeds = key, (secrets.randbits(62), secrets.randbits(62))
        self._start(_FIRST_SLOTS)

    def _start(self, slots: int) -> None:
        self._table, self._known = np.zeros((slots, 3), np.uint64), 0
        self._digests = np.empty(slots // 2, f"S{len(_PREFIX) + _DIGITS}")

    def _make_room(self, more: int) -> None:
        """Grow the table, or start afresh once it would be too large."""
        if (needed := self._known + more) <= len(self._digests):
            return
        kept, digests = self._table[self._table[:, 2] > 0], self._digests[: self._known]
        if needed > _MOST_SLOTS // 2:
            needed, kept, digests = more, kept[:0], digests[:0]
        self._start(2 ** (2 * needed).bit_length())
        first, second, _ = kept[np.argsort(kept[:, 2])].T.copy()
        number_pairs(first, second, self._table, 0)
        self._digests[: len(digests)], self._known = digests, len(digests)

    def of(self, users: pa.Array) -> pa.Array:
        """The pseudonym of each id; null stays null."""
        code, ids = encode(users)
        self._make_room(len(ids))
        first, second = (text_keys(*text_bytes(ids), seed) for seed in self._seeds)
        number = number_pairs(first, second, self._table, self._known)
        new = np.flatnonzero(number >= self._known)
        self._digests[number[new]] = [
            _PREFIX + self._key.digest(each) for each in ids.take(new).to_pylist()
        ]
        self._known += len(new)
        return pa.array(self._digests[number]).cast(pa.string()).take(pa.array(code, mask=code < 0))

    def hide(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        """The columns of records with no user id left in them.

        Where a row did not split properly, lacks its user or has a value that cannot be read, an id
        may have slipped into another field. Such texts are hidden.
        """
        users = {name: columns[name] for name in USER_FIELDS if name in columns}
        is_astray = numbers(columns["fault"].is_valid())
        for each in users.values():
            is_astray = is_astray | numbers(each.is_null())
        hidden = {"line": pa.nulls(len(is_astray), pa.string())}
        for name, texts in columns.items():
            if name == "attributes" and is_astray.any():
                hidden[name] = pc.if_else(is_astray, None, texts)
            elif pa.types.is_string(texts.type) and name not in (*users, "fault", "line"):
                rows = is_astray
                if _UNREAD.get(name) in columns and texts.null_count < len(texts):
                    rows = rows | numbers(columns[_UNREAD[name]].is_null())
                if rows.any():
                    hidden[name] = pc.if_else(pc.and_(rows, texts.is_valid()), _HIDDEN, texts)
        return columns | hidden | {name: self.of(each) for name, each in users.items()}
