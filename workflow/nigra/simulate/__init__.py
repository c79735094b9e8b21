"""Simulated cohorts with a known ground truth, written in the formats of real downloads."""
