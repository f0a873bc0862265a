"""From the files that people have to the lake's input tables."""
