"""Survival analysis with interval censoring and competing events."""
