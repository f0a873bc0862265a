"""Default settings, data set presets, taxonomies and Spark profiles."""
