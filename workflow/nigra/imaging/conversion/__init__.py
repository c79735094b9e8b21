"""Conversion of an image download to BIDS."""
