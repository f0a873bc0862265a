"""Entropies, predictability through the week, and its regression on activities.

`pi` is an upper bound on the share of a user's visits whose place could be guessed. `pi_lz` is the
bound that follows from the Lempel-Ziv estimate of the entropy.
"""
