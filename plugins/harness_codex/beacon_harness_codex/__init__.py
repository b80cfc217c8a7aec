"""Reads Codex sessions into Beacon."""
