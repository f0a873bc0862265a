"""The kernels that several analyses use, and the decorator that compiles them."""
