"""Symptom regression on the latent space of a variational autoencoder of DaT-SPECT scans."""
