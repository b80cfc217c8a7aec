"""Reads Gemini CLI sessions into Beacon."""
