"""Defines what a job is, finds its inputs, decides whether it must run again, and runs it."""
