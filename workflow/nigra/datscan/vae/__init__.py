"""The 3D convolutional variational autoencoder and its training."""
