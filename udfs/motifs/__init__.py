"""Activity motifs in batches of users. `native.motifs.candidates` defines the terms."""
