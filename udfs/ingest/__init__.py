"""From cells to values as they were written, and the steps of ingest that compare rows."""
