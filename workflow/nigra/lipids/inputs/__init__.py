"""The lipid dataset, its outcomes and covariates."""
