"""The prognosis section of the report, and the page of each participant."""
