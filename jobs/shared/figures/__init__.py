"""The few kinds of figure that the report is made of.

Each is as wide as a phone, and as a column of a paper, and comes with its exact numbers.
"""
