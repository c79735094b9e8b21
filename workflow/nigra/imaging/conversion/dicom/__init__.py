"""DICOM headers and pixel data."""
