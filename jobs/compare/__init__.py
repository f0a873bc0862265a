"""Sets groups of people, or two parts of each person's time, side by side."""
