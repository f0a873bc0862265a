"""What several analyses use: Arrow columns as flat arrays, and the local clock."""
