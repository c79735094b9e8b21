"""What a measurement adds to the clinical baseline in predicting score changes and events."""
