"""Regression, factor and clustering models."""
