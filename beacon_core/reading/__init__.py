"""Helpers for normalizers: files, JSONL, SQLite, tool tables and edits."""
