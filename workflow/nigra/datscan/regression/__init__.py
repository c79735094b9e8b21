"""Cross-validated regression of symptom scores on latent variables."""
