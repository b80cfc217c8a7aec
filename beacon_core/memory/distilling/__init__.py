"""Giving a model the digest, and checking and filing its drafts."""
