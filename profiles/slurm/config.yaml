# For --profile slurm. Snakemake applies profiles/default on top. See docs/clusters.md.

executor: slurm
# The maximum number of jobs in the queue.
jobs: 200
# The maximum number of cores for one job or group of jobs. Keep it within a node's.
cores: 8
# Each retry requests more memory and time.
retries: 2
# Independent jobs continue after one fails.
keep-going: true
# Seconds to wait for an output to appear on a shared file system.
latency-wait: 60

# squeue drops a job MinJobAge after its end, so sacct is safer; but it hangs without accounting.
__use_yte__: true
__definitions__:
  - from subprocess import getoutput
slurm-status-command: ?"sacct" if "accounting_storage/slurmdbd" in getoutput("scontrol show config") else "squeue"
slurm-init-seconds-before-status-checks: 10

# A group of short jobs is queued once. Snakemake mishandles a group that a checkpoint changes, so
# each is a chain that is planned all at once. For the same reason, do not set group-components.
groups:
  fusion_consensus: biotypes
  fusion_embed: biotypes
  fusion_axes: biotypes
  fusion_resample: biotypes
  fusion_profiles: biotypes
  fusion_model: biotypes
  fusion_compare: comparisons
  fusion_course: comparisons
  progression_fit: subtypes
  progression_validate: subtypes
  progression_evidence: subtypes
  progression_pace: subtypes
  progression_biomarkers: subtypes
  progression_replicate: subtypes
  progression_summary: subtypes
  progression_stack: stack
  progression_stack_scores: stack
  prognosis_fit: forecasts
  prognosis_trial: forecasts
  import_lipids: lipid_tables
  lipids_prepare: lipid_tables
  lipids_panel: lipid_tables
  datscan_encode: latents
  datscan_regress: latents
  datscan_summary: latents
  morphometry_thickness: cortex
  morphometry_measure: cortex
