"""Compares groups of people, or two parts of each person's time, on the other jobs' measures."""
