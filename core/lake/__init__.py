"""The lake: a folder of Delta tables, and the runs that say which versions are in force."""
