"""The report's page. Each job has its own section, `habitus.jobs.<name>.report`.

Sections read only the small tables that jobs summarize into, so the report does not grow with the
number of users. They show nothing that is based on fewer than `Source.min_people` people.
"""
