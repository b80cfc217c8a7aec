"""From harness files to a searchable index of redacted traces."""
