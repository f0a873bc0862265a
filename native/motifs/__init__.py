"""Temporal activity motifs: their counts, and the counts that chance would give."""
