"""The report: one module for each job, with its `findings` and its `charts`.

Sections read only the small tables that jobs summarize into, so the report does not grow with the
number of users. They name nothing that stands on fewer than `Source.min_people` people.
"""
