"""Interpretation of the columns and labels of a user's table."""
