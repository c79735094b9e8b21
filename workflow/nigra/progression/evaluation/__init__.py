"""Cluster tests, biomarkers and replication of the subtypes."""
