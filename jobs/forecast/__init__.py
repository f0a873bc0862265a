"""Forecasts each visit's place, and compares the accuracy with the bound on predictability."""
