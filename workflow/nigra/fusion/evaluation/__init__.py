"""Cluster tests, resampling, profiles and comparisons with other methods."""
