"""What a job is, what it is given, when it runs again, and the runner."""
