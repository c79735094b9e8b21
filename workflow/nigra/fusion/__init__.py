"""Similarity network fusion: biotypes and axes (Markello et al. 2021)."""
