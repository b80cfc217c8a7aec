"""Reads Cursor chats into Beacon."""
