"""Comparing two records, and joining several."""
