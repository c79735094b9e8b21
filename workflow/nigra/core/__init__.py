"""Concepts that every analysis shares: exclusion logs, visit times, files and saved models."""
