"""The number of outer cross-validation folds. Planning imports this, so it imports nothing."""

FOLD_COUNT = 5
