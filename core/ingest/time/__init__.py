"""From times as they were written to instants with their local clock."""
