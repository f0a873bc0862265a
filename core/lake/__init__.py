"""The lake: a folder of Delta tables, which changes one whole run at a time."""
