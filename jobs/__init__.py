"""One analysis each: DataFrames and settings in, named DataFrames out. No I/O."""
