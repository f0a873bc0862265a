"""Entries and exits, an instant at a time."""


def pairs(events, max_gap):
    """Each (entry, exit) among distinct events (group, time, is_exit)."""
    found = set()
    for group in {event[0] for event in events}:
        waiting = None
        for time in sorted({event[1] for event in events if event[0] == group}):
            entry, leaving = (group, time, 0), (group, time, 1)
            if waiting and time - waiting[1] > max_gap:
                waiting = None
            for event in (leaving, entry) if waiting else (entry, leaving):
                if event in events:
                    if event == leaving and waiting:
                        found.add((waiting, leaving))
                    waiting = entry if event == entry else None
    return found
