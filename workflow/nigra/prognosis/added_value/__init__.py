"""Rank the measurements of a cohort by what each adds to the clinical baseline."""
