"""The time of each row and visit."""
