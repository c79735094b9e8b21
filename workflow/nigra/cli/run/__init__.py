"""Running the workflow: Snakemake's arguments, its log events, and the run's last lines."""
