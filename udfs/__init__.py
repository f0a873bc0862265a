"""UDF bodies: an Arrow batch of many users in, one kernel call, an Arrow batch out.

An argument named `users` is usually a batch of trajectories: one row for each user, with their
visits in order as list columns. Its `place` and `activity` lists hold positions in the same row's
`place_ids` and `activities`. A constant such as "day bigint, rows bigint" is the schema of a UDF's
result. `habitus.native` explains flat arrays and their bounds.
"""
