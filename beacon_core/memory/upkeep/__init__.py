"""Checking, retiring, forgetting, backing up and restoring."""
