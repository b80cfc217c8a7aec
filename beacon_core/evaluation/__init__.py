"""What an evaluator is shown and asked, and the gate that its answers must pass."""
