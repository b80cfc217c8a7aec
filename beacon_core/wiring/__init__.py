"""Connecting harnesses to Beacon: their MCP configuration and their skill folders."""
