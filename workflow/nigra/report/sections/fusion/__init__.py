"""The fusion section of the report."""
