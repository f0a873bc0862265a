"""numba kernels: arrays in, arrays out.

Many users travel in one call. Their values lie end to end in flat arrays, and user `u` owns the
positions `bounds[u]:bounds[u + 1]`. NaN stands for a value that the data cannot support.
"""
