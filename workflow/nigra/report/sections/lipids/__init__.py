"""The lipids section of the report."""
