"""Reviewed lessons: storing, reviewing and reusing them."""
