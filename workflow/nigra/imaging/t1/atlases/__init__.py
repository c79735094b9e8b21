"""The MNI template, tissue priors and parcellations."""
