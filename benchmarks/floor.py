"""The least that a Spark job on this input costs: plain Spark with Delta, and a laptop's heap."""

import sys

from pyspark.sql import SparkSession

from habitus.engine.spark.start import jar_folder

form, source, out, *keys = sys.argv[1:]
conf = {
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.memory": "4g",
    "spark.driver.extraClassPath": str(jar_folder() / "jars" / "*"),
    "spark.ui.enabled": "false",
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}
spark = SparkSession.builder.master("local[*]").config(map=conf).getOrCreate()
rows = spark.read.format(form).option("header", True).load(source)
rows.repartition(*keys).write.format("delta").save(out)
