"""Temporal activity motifs: patterns of activities that recur within a day.

A *day* is one user's sequence of activities on one day, and each step from one activity to the next
is an *edge*. A *candidate* is one to four of a day's edges, in order but not necessarily adjacent.
Its *topology* is its shape with the activities lettered, such as `AB,BA`. A *motif* is a candidate
that occurs on enough days, of enough users.
"""
