"""Keeps a lake small: joins small files, and deletes those of versions that were replaced."""

import logging

from habitus.lake.lake import Lake
from habitus.model.wording import counted

log = logging.getLogger("habitus")


def vacuum(lake: Lake, keep_hours: int) -> list[str]:
    """Compact each table, and delete the files that it has not needed for `keep_hours`."""
    lake.require_runs()
    with lake.writing():
        names = [name for name in lake.catalog if lake.has(name) and lake.is_own(name)]
        whole = [name for name in names if lake.store.is_whole(name)]
        for name in whole:
            log.info("Cleaning %s", name)
            lake.store.compact(name)
            lake.store.vacuum(name, keep_hours)
        lake.remove_dead_staging()
    lines = [
        f"Joined the small files of {counted(len(whole), 'table')}, and deleted the files that "
        f"they have not needed for {counted(keep_hours, 'hour')}."
    ]
    if damaged := [name for name in names if name not in whole]:
        lines.append(f"Left alone, as some of their files are missing: {', '.join(damaged)}.")
    return lines
