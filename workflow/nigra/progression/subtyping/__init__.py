"""Non-negative matrix factorization and the Gaussian mixture of subtypes."""
