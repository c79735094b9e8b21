"""What the workflow's jobs share: their setup, run records, pages, saved models and archives."""
