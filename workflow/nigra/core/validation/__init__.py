"""External validation of a saved model: the statistics and result types of every analysis."""
