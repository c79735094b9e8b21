"""Diffusion map embedding and Procrustes alignment."""
