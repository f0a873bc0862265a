"""From files and tables to records with their values as written: `schemas.WRITTEN`."""
