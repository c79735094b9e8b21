"""Cross-validated prediction of the subtype from early visits."""
