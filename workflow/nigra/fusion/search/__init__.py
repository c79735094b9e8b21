"""The choice between the full grid and nested lattices, and the search on those lattices."""
