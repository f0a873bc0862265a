"""The least that any Spark job on this input costs, in the session that habitus itself uses."""

import sys

from habitus.spark import session

form, source, out, *keys = sys.argv[1:]
spark = session([source])
spark.conf.unset("spark.sql.shuffle.partitions")  # Spark's own adaptive choice.
rows = spark.read.format(form).option("header", True).load(source)
rows.repartition(*keys).write.format("delta").save(out)
