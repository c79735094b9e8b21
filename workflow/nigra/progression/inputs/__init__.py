"""Visits, items and covariates of a cohort."""
