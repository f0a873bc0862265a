"""Data quality: what the data covers, its outages, and flags on users with suspect records."""
