"""Volumes of the subcortical nuclei, and the registration that measures them."""
