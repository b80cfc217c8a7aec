"""Reads Claude Code sessions into Beacon."""
