"""The features of location graphs, and the fitted model of profiles."""
