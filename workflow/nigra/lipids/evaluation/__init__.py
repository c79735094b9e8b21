"""Nested cross-validation, permutation tests and lipid signatures."""
