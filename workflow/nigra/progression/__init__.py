"""Progression subtypes, their early prediction, and pace (Dadu et al. 2022)."""
