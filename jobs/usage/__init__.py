"""Groups users by when, where and what they use online.

A *view* is two of the three dimensions hour, service and scene (the kind of place). A user's
*demand matrix* gives their share of use in each cell of a view. Each *cohort* of users, such as
one kind of handset, is clustered separately in each view.
"""
