"""From files and DataFrames to the fields of each row, as they were written."""
