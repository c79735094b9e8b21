"""External validation of a frozen progression model."""
