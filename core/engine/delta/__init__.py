"""Delta tables on a store: their state, small queries, and single commits."""
