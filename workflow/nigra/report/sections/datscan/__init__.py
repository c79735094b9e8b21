"""The DaT SPECT section of the report."""
