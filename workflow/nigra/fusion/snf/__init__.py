"""Similarity network fusion over a grid of hyperparameters."""
