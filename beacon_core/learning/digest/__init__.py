"""A project's history as text for a model to read, in parts, with every line citable."""
