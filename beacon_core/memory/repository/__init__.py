"""Checking a text against a repository as it is today."""
