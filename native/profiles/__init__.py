"""The features of location graphs."""
