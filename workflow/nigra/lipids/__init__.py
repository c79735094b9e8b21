"""Feature selection and random forest regression of severity on lipids (Avisar et al. 2021)."""
