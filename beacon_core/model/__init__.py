"""Frozen records. They import nothing else of Beacon."""
