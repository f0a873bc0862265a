"""The few kinds of figure that the report is made of.

Each is 3.6 inches wide, to fit a phone or a column of a paper, and comes with a table of the
numbers that it shows.
"""
