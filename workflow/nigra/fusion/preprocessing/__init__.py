"""Filtering, imputation, ComBat harmonization and covariate adjustment."""
