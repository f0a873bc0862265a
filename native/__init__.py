"""numba kernels: arrays in, arrays out.

One call handles a batch of many users. Their values lie end to end in flat arrays, and user `u`
owns the slice `bounds[u]:bounds[u + 1]`. Other lists of lists, such as days or pairs, are laid out
in the same way, and "bounds" always means such an array of offsets. In a cost, n is the length of
the flat arrays.

NaN stands for a value that cannot be computed from the data. Names that end in `_us` are in
microseconds, and those that end in `_m` in metres.
"""
