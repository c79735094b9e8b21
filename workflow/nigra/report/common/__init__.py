"""The parts of the report that belong to no single analysis."""
