"""The package version. Few scripts import this module, so a new version reruns no analysis."""

__version__ = "0.7.2"
