"""Apache Spark, with delta-spark and GraphFrames: the engine for clusters."""
