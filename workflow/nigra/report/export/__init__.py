"""The files under figures/ and tables/, which hold what the pages show."""
