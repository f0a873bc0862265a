"""What several analyses use: Arrow columns and batches, and the local clock."""
