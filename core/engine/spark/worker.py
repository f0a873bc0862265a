"""The process that local Spark forks its Python workers from.

With Spark's own daemon, each worker spends seconds on imports, and after each task the garbage
collector scans every imported object. This one imports once, and freezes those objects.
"""

import gc
import sys
from importlib import import_module

# Spark puts a zipped pyspark ahead of the installed one, and the zip holds no bytecode.
sys.path.sort(key=lambda entry: entry.endswith((".zip", ".jar")))

if sys.platform == "linux":  # On macOS a child can crash if its parent has started any thread.
    for module in "pandas", "pyarrow.compute", "pyspark.worker", "scipy.sparse":
        import_module(module)
    # The first call of any kernel sets numba up.
    import_module("habitus.native.shared.arrays").longest(import_module("numpy").zeros(2, "int32"))
    gc.freeze()

import_module("pyspark.daemon").manager()
