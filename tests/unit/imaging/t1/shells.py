"""Spherical phantoms of known cortical thickness, and ANTs' DiReCT as the reference."""

import numpy as np
from scipy.special import ndtr

from nigra.imaging.t1.ants_process import call_ants


def create_shell(thickness, spacing=(1, 1, 1), radius=10, fold_amplitude_mm=0.0):
    """Return the labels and the gray and white probabilities of a sphere with a cortex."""
    axes = [
        np.arange(-(end := radius + thickness + fold_amplitude_mm + 5), end, step) + 0.3
        for step in spacing
    ]
    x, y, z = np.meshgrid(*axes, indexing="ij")
    depth = (
        np.sqrt(x**2 + y**2 + z**2)
        - radius
        - fold_amplitude_mm * np.sin(x / 2.5) * np.sin(y / 3) * np.cos(z / 2.7)
    )
    white, inside = ndtr(-depth / 0.4), ndtr((thickness - depth) / 0.4)
    labels = 1 + np.argmax([1 - inside, inside - white, white], axis=0)
    return labels, (inside - white).astype(np.float32), white.astype(np.float32)


def run_ants_direct(labels, gray, white, spacing, iterations=45):
    tissues = {"s": labels, "g": gray, "w": white}
    return call_ants(
        "kelly_kapowski", (0, 0, 0), spacing, 0, **tissues, its=iterations, r=0.025, m=1.5
    )
