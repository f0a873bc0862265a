"""The only package that knows which engine runs.

`choice` picks the engine, and `base` says what both provide. `frames`, `columns` and `sizing` are
DataFrame idioms that work alike on both. `delta` reads and commits a lake's tables.
"""
