"""The cohort, its event table and its landmark data sets."""
