"""Reads Pi sessions into Beacon."""
