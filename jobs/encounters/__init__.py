"""Finds the groups of people who keep meeting.

A *snapshot* is the graph of who met whom in one stretch of time, by default a day. A *PEC*, or
periodic encounter community, is a connected set of pairs who all meet in evenly spaced snapshots.
A *REC*, or regular encounter community, is a connected set of pairs who all meet at the same time
of week, throughout a period of some weeks. Those times are its *mask*.

Mining is split into *units* that need nothing of each other: for PECs, one snapshot size with one
spacing; for RECs, one period of weeks.
"""
