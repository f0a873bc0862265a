"""Lines into fields, texts into times, and the keys that occur twice."""
