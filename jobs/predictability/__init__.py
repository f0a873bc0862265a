"""Predictability: how often a user's next place could be guessed at best, and when.

Each `pi` is such an upper bound, derived from an entropy by Fano's inequality. `pi_lz` uses the
Lempel-Ziv entropy rate, and so the order of the visits. The *states* are the bounds within each
slot of the week. A *segment* is all users, or one quartile of them.
"""
