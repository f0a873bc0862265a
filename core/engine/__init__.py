"""The only package that knows which engine runs.

`choice` picks the engine, and `base` says what both provide. `frames`, `columns` and `sizing` are
DataFrame idioms that work alike on both. `delta` reads and commits a lake's tables.
"""

import warnings

# pyspark says this at each pandas UDF. What habitus asks of it is tested with pandas 3.
warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas", FutureWarning)
