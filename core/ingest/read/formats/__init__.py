"""From the bytes of a file to the cells of its rows. Nothing here needs an engine."""
