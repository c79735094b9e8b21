"""Construction of the views from feature tables and custom tables."""
