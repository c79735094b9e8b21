"""NSD-ISS stages, milestones and other events, derived from the feature tables."""
