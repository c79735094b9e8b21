"""Spectral clustering, stability selection and consensus clustering."""
