"""Mobility profiles: kinds of people, such as commuters, found by clustering.

A user's *location graph* has their places as nodes and their moves as edges. Users are clustered on
the *features* of that graph, and clusters that recur across k-means runs become *groups*. A user's
*profile* is the group that most runs put them in.
"""
