"""Checks each record, and marks it as fit (valid for its table), rejected or left out."""
