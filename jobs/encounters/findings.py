"""What the encounter tables show, in words."""

from collections.abc import Iterator

from habitus.pipeline.context import Frames

_LISTED = 3


def findings(tables: Frames) -> Iterator[str]:
    periods = tables["pec_periods"].collect()
    for kind in sorted(tables["encounter_summary"].collect()):
        name = "RECs" if kind.kind == "rec" else f"PECs of {kind.snapshot_hours}-hour snapshots"
        yield (
            f"{name}: {kind.communities:,}, among {kind.users:,} users ({kind.user_share:.0%}), "
            f"{kind['size']:.1f} at a time."
            + (
                f" {kind.within_bound_share:.0%} spread a token within their bound."
                if kind.within_bound_share is not None
                else ""
            )
        )
        if own := [row for row in periods if row.snapshot_hours == kind.snapshot_hours]:
            commonest = sorted(
                (row for row in own if row.pecs), key=lambda row: (-row.pecs, row.period)
            )[:_LISTED]
            listed = ", ".join(
                f"{row.period} ({row.pecs:,} against {row.pecs_shuffled:,})" for row in commonest
            )
            yield (
                f"Shuffled snapshots give {sum(row.pecs_shuffled for row in own):,}. The "
                f"commonest periods, against shuffled: {listed}."
            )
