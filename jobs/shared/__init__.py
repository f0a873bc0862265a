"""What several analyses use: statistics, samples, labels, and the parts of a report's section."""
