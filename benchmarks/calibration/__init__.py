"""How often each finding passes on data that lacks its structure, and on data that has it."""
