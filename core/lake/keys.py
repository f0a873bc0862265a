"""The secret key that turns ids into pseudonyms. A lake stores only a check value of the key."""

import hmac
import os
import secrets
from hashlib import scrypt

from habitus.lake.lake import Lake
from habitus.model.errors import HabitusError
from habitus.model.inputs import INPUTS
from habitus.udfs.ingest.pseudonyms import Key, is_pseudonym

KEY_VARIABLE = "HABITUS_KEY"
# The entry of `Run.remembered` that holds the result of `check_value`.
PSEUDONYMS = "pseudonyms"
SAFE_KEY_BYTES = 16


def check_value(key: Key, salt: str | None = None) -> str:
    """A salt and the key's scrypt hash, as "salt hash", to recognise the key without storing it."""
    salt = salt or secrets.token_hex(16)
    return f"{salt} {scrypt(key.secret, salt=salt.encode(), n=2**13, r=8, p=1, dklen=16).hex()}"


def key_for(lake: Lake, *, is_wanted: bool) -> Key | None:
    """The key that turns ids into this lake's pseudonyms; None if ids are stored as they are.

    `is_wanted` says that the user asked for pseudonyms. A lake that has them always needs its key.
    """
    remembered = lake.memory().get(PSEUDONYMS)
    if not (remembered or is_wanted):
        return None
    if not remembered and any(map(lake.writer_of, INPUTS)):
        raise HabitusError(
            "This lake holds ids in clear, so pseudonyms would split each person in two; ingest "
            "its input tables into a new --lake with --pseudonyms."
        )
    # A key that is read from a file often ends in a line break.
    if not (secret := os.fsencode(os.environ.get(KEY_VARIABLE, "").strip())):
        need = "This lake holds pseudonyms" if remembered else "Pseudonyms need a secret"
        raise HabitusError(f"{need}; put the key in the environment variable {KEY_VARIABLE}.")
    key = Key(secret)
    if remembered and not hmac.compare_digest(remembered, check_value(key, remembered.split()[0])):
        raise HabitusError(
            f"{KEY_VARIABLE} is not the key of this lake's pseudonyms, so each person would be "
            "split in two; give the key that the lake was made with."
        )
    return key


def as_stored(lake: Lake, user: str) -> str:
    """The id under which the lake knows someone, from their original id or their pseudonym."""
    key = None if is_pseudonym(user) else key_for(lake, is_wanted=False)
    return key.pseudonym(user) if key else user
