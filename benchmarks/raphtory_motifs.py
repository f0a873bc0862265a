# /// script
# requires-python = "==3.14.*"
# dependencies = ["raphtory==0.17.0", "pandas", "pyarrow"]
# ///
"""Prints the CPU seconds of Raphtory's motif count. It has no build for habitus's own Python."""

import sys
import time
import timeit

import pandas as pd
import raphtory

graph = raphtory.Graph()
graph.load_edges(pd.read_parquet(sys.argv[1]), time="time", src="src", dst="dst")
count = raphtory.algorithms.global_temporal_three_node_motif
print(min(timeit.repeat(lambda: count(graph, 1000), timer=time.process_time, repeat=3, number=1)))
