"""The scores and items of a visits table."""
