"""One subpackage for each analysis: DataFrames and settings in, named DataFrames out. No I/O."""
