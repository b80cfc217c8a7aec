"""Running evaluators, and storing their scores."""
