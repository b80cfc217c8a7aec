"""Reads GitHub Copilot CLI sessions into Beacon."""
