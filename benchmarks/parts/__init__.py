"""The parts of `make bench`. Each has a `run` that prints its rows."""
