"""Simulated scans, their DICOM files and synthetic atlases."""
