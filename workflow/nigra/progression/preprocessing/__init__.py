"""The longitudinal dataset and its scaling."""
