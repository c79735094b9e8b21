"""`nigra check`: read the inputs, and report their problems and the possible analyses."""
