"""Listing projects, and linking folders to them."""
