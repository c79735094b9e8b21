"""The predictors and models that are fitted within each training fold."""
