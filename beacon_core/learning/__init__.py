"""Finding what is worth keeping in traces."""
