"""From fields to records that are fit for their table, or rejected with a reason."""
