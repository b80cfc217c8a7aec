"""Matching lessons to a query by their words and errors."""
