"""Reading the instruction files that harnesses load."""
