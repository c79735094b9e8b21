"""Mixed-effects rates of progression, and their prediction."""
