"""The HTML report, which holds counts and summaries but never a participant identifier."""
