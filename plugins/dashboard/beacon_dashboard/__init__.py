"""A read-only dashboard for Beacon's memory and its evidence."""
