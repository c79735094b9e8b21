"""The saved model format, prediction results and the base estimator."""
