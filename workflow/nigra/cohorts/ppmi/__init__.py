"""PPMI downloads from the LONI archive, legacy, current or mixed."""
