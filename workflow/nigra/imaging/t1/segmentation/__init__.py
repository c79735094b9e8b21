"""Tissue segmentation and cortical thickness."""
