"""A project's patterns, joined to the lessons that are about them."""
