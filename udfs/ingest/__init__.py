"""Ingest's work on Arrow batches: parsing cells into values, and finding duplicates and pairs."""
