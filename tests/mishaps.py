"""What befalls a lake: a command's death, another program's upkeep, and the passing of time."""

import json
import os
import re
from contextlib import contextmanager
from itertools import count
from unittest.mock import patch

import deltalake

from habitus.engine.delta.bucket import BucketStore
from habitus.engine.delta.hadoop import HadoopStore
from habitus.engine.delta.local import LocalStore

# Each way in which habitus changes what is stored.
STEPS = "stage", "write", "publish", "restore", "compact", "vacuum", "remove"
_LOGGED_TIME = re.compile(r'("(?:timestamp|deletionTimestamp|modificationTime|lastUpdated)":)(\d+)')


class Died(BaseException):
    pass


@contextmanager
def dying(when):
    """Dies, with no clean-up, at the first `when(step, table or folder, has_been_done)` that holds.

    The block's value is a list that then holds that moment.
    """
    death = []

    def mortal(step, method):
        def call(store, *arguments):
            names = [
                getattr(each, "name", None) or each
                for each in arguments
                if not hasattr(each, "sparkSession")
            ]
            target = [name for name in names if isinstance(name, str)][step == "publish"]

            def die_if_due(done):
                if not death and when(step, target.rpartition("/")[2], done):
                    death.append((step, target, done))
                if death:
                    raise Died

            die_if_due(False)
            result = method(store, *arguments)
            die_if_due(True)
            return result

        return call

    patches = [
        patch.object(store, step, mortal(step, getattr(store, step)))
        for store in (LocalStore, BucketStore, HadoopStore)
        for step in STEPS
    ]
    patches.append(patch("habitus.lake.lake._AT_ONCE", 1))
    for each in patches:
        each.start()
    try:
        yield death
    except Died:
        pass
    finally:
        for each in patches:
            each.stop()


def at(step, name, *, done):
    return lambda *moment: moment == (step, name, done)


def at_moment(number):
    """Counts the moments before and after each step from 0."""
    moments = count()
    return lambda *_: next(moments) == number


def tables_of(root):
    return [log.parent for log in root.glob("*/_delta_log") if any(log.glob("*.json"))]


def age(root, days):
    """Move every file's time, and every time in the logs, so many days back."""
    for path in (path for path in root.rglob("*") if path.is_file()):
        earlier = path.stat().st_mtime - days * 86_400
        if path.parent.name == "_delta_log" and path.suffix == ".json":
            text = _LOGGED_TIME.sub(
                lambda found: f"{found[1]}{int(found[2]) - days * 86_400_000}", path.read_text()
            )
            assert all(map(json.loads, text.splitlines()))
            path.write_text(text)
            path.with_name(f".{path.name}.crc").unlink(missing_ok=True)
        if path.exists():
            os.utime(path, (earlier, earlier))


def optimize_and_vacuum(root, keep_hours=168):
    """As another program's nightly job would."""
    for folder in tables_of(root):
        table = deltalake.DeltaTable(folder)
        table.optimize.compact()
        table.vacuum(keep_hours, dry_run=False, enforce_retention_duration=False, full=True)
