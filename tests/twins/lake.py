"""A lake of visits as plain dictionaries, by the lake's rules and nothing else."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple


class Row(NamedTuple):
    """A visit at noon of a day of April 2012. A row with no day is unfit."""

    user: str
    day: int | None
    place: str
    minutes: int | None
    activity: str | None

    @property
    def key(self):
        return self[:3]


@dataclass
class Lake:
    visits: dict = field(default_factory=dict)
    # Each file that was ingested, and the people who have been let in again since.
    files: dict = field(default_factory=dict)
    rejected_users: set = field(default_factory=set)
    forgotten: set = field(default_factory=set)
    # Each user's visits as the job last counted them; None before its first run.
    packed: dict | None = None
    is_packed_anew: bool = False

    def ingest(self, rows, swap=None):
        """Returns the counts that ingest prints, or None if it refuses."""
        wanted = [row for row in rows if row.user not in self.forgotten]
        fit = [row for row in wanted if row.day]
        if swap and not any(swap[0] <= row.day <= swap[1] for row in fit):
            return None
        counts = Counter(left_out=len(rows) - len(wanted), rejects=len(wanted) - len(fit))
        content = tuple(sorted(rows, key=repr))
        if not swap and content in self.files:
            wanted = [row for row in wanted if row.user in self.files[content]]
        self.files[content] = set()
        self.rejected_users |= {row.user for row in wanted if not row.day}
        before = dict(self.visits)
        if swap:
            self.visits = {k: row for k, row in before.items() if not swap[0] <= row.day <= swap[1]}
            counts["removed"] = len(before) - len(self.visits)
        greatest = {}
        for row in sorted(
            (r for r in wanted if r.day), key=lambda r: (r.minutes or 0, r.activity or "")
        ):
            greatest[row.key] = row
        for key, row in greatest.items():
            old = self.visits.get(key)
            if old:
                row = row._replace(
                    minutes=row.minutes or old.minutes, activity=row.activity or old.activity
                )
            counts["visits" if not old else "corrected" if row != old else "duplicates"] += 1
            self.visits[key] = row
        counts["duplicates"] += len(fit) - len(greatest)
        self.is_packed_anew &= not (counts["visits"] or counts["corrected"] or counts["removed"])
        return +counts

    def run(self):
        """Returns whether the job has nothing to do."""
        unchanged, self.is_packed_anew = self.is_packed_anew, True
        self.packed = dict(Counter(row.user for row in self.visits.values()))
        return unchanged

    def forget(self, user):
        """Returns whether the id matches anyone."""
        with_rows = {row.user for row in self.visits.values()} | set(self.packed or ())
        if user not in with_rows | self.rejected_users | self.forgotten:
            return False
        self.is_packed_anew &= user not in with_rows
        self.visits = {key: row for key, row in self.visits.items() if row.user != user}
        self.packed = self.packed and {name: n for name, n in self.packed.items() if name != user}
        self.rejected_users.discard(user)
        self.forgotten.add(user)
        return True

    def lift(self, user):
        if user not in self.forgotten:
            return False
        self.forgotten.remove(user)
        for let_in_again in self.files.values():
            let_in_again.add(user)
        return True
