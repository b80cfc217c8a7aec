"""`memory.db`, and what is read beside it on every recall."""
