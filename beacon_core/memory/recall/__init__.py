"""What an agent is served."""
