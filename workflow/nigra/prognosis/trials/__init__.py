"""Sample sizes of two-arm trials on the observed endpoints of a cohort."""
