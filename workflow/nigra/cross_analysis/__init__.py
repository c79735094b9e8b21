"""Compare the analyses in the same participants, using only their result tables."""
