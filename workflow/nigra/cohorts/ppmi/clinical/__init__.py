"""Readers of PPMI's clinical forms and medication log."""
