"""From rows in any order to one packed row a user."""
