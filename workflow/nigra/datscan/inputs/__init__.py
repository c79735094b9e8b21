"""Preprocessed scans, their clinical visits and their cross-fitting folds."""
