"""The progression section of the report."""
