"""Statistical methods that the analyses share. They take arrays and read no files."""
