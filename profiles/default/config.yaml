# Snakemake loads this profile automatically.

# The default solver spends longer choosing jobs than the grid spends running them.
scheduler: greedy
# Without `code`: rules carry digests of their code as params, which also cover the library.
rerun-triggers: [mtime, params, input, software-env]
# Rerun a job that was killed, instead of stopping with an error.
rerun-incomplete: true
# Up to this size, a rewritten but identical file reruns nothing in a later run.
max-checksum-file-size: 500000000
