"""Cross-validation, accuracy, the disclosure audit and external validation."""
