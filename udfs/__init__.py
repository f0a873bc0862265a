"""UDF bodies: an Arrow batch of many users in, one kernel call, an Arrow batch out."""
