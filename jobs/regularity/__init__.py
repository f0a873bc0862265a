"""Regularity: whether people visit a place at the same times every week.

The data is cut into *periods* of several *windows*, by default weeks. A *chronology* is one user's
visits to one place in one period. Its *irregularity* is 0 if the visits fall at the same times in
every window.
"""
