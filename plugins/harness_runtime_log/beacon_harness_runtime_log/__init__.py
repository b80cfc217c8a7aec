"""Reads the original Beacon's runtime log."""
