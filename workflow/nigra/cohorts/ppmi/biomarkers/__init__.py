"""Readers of PPMI's assay, genetic and imaging tables."""
