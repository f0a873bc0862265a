"""What several analyses use: labels by keyword, and the parts of a report's section."""
