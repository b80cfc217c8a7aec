"""Reads OpenCode sessions into Beacon."""
