"""DaT-SPECT preprocessing: alignment, quality control and binding ratios."""
