"""Connecting harnesses to Beacon: their MCP configuration, skill folders and instruction files."""
