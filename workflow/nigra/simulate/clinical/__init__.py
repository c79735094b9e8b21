"""The tables of a simulated PPMI download."""
