"""Where people go: stays, places, home and work, trips, flows and day shapes."""
