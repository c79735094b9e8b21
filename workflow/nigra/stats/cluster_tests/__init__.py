"""Hypothesis tests of clusters against a continuum."""
