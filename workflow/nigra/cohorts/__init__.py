"""Readers of cohort downloads, and the scores of their instruments."""
