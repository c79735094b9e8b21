"""Nonparametric survival analysis."""
