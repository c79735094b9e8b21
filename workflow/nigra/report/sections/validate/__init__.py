"""The page of the target validate."""
