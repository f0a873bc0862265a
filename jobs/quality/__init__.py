"""What the data holds and lacks, and whose records would mislead."""
