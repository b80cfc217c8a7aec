"""The use cases that the CLI, MCP and the dashboard share."""
