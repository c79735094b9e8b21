#!/usr/bin/env bash
# Run the demo through a one-node Slurm without accounting, and compare it with a local run.
#
#     sudo tests/slurm/demo.sh FOLDER [Snakemake's arguments]
#
# For a Debian machine or container that is no part of a cluster, after `make setup`. Slurm listens
# on loopback alone. FOLDER gets the runs `slurm` and `local`; one that is there already is resumed.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
directory=$(realpath -m "${1:?Name a directory for the two runs.}")
shift

# The executor drops SLURM_CONF, so the settings must lie in Slurm's own directory.
settings=(/etc/slurm/{slurm,cgroup,gres}.conf)
for path in "${settings[@]}"; do
    if [ -e "$path" ]; then
        echo "$path exists, and is left alone. Use a machine without Slurm." >&2
        exit 1
    fi
done
if ! command -v slurmctld slurmd sbatch munged | wc -l | grep -qx 4; then
    apt-get update
    apt-get install --yes --no-install-recommends slurmctld slurmd slurm-client munge
fi

state=$(mktemp -d)
daemons=()
stop() {
    timeout 10 scancel --user root || true
    kill "${daemons[@]}" || true
    wait
    rm -rf "${settings[@]}" "$state"
}
trap stop EXIT

chmod 755 "$state"
mkdir -p "$directory"
# Slurm wants a device for each GPU. This one is /dev/null by another name.
mknod "$state/gpu" c 1 3
host=$(hostname -s)
cores=$(nproc)
memory=$(awk '/MemTotal/ {print int($2 / 1024 * 0.9)}' /proc/meminfo)
cat >/etc/slurm/slurm.conf <<CONF
ClusterName=nigra
SlurmctldHost=$host(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/control
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
MinJobAge=86400
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
GresTypes=gpu
NodeName=$host NodeAddr=127.0.0.1 CPUs=$cores RealMemory=$memory Gres=gpu:1
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
echo "CgroupPlugin=cgroup/v1" >/etc/slurm/cgroup.conf
echo "Name=gpu File=$state/gpu" >/etc/slurm/gres.conf

start() {
    "$@" >"$directory/$1.log" 2>&1 &
    daemons+=($!)
}
mungekey --create --keyfile "$state/munge.key"
start munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munged.pid" --seed-file "$state/munged.seed"
timeout 30 sh -c "until [ -S '$state/munge.socket' ]; do sleep 0.2; done"
start slurmctld -D
start slurmd -D
timeout 60 sh -c 'until sinfo --noheader --format %t 2>/dev/null | grep -qx idle; do sleep 1; done'

run=("$root/.venv/bin/nigra" "$@" --cores "$cores")
cluster=(--directory "$directory/slurm" --profile slurm)
cluster+=(--slurm-init-seconds-before-status-checks 2 --seconds-between-status-checks 2)

# Slurm grants a training job the node's GPU, which CUDA cannot use. The job must stop and say so.
echo "datscan: {gpus: 1}" >"$state/gpu.yaml"
"$root/.venv/bin/nigra" results/demo/datscan/work/networks/first_3.npz --force --retries 0 \
    --cores "$cores" "${cluster[@]}" --configfile "$state/gpu.yaml" || true
grep "Slurm granted this job a GPU" "$directory/slurm/results/demo/logs/datscan_train/first_3.log"

"${run[@]}" "${cluster[@]}"
squeue --states all --noheader --Format state,timelimit,minmemory,numcpus,tres-per-job,comment:60 \
    >"$directory/jobs.txt"
"${run[@]}" --directory "$directory/local"

echo "Slurm ran $(wc -l <"$directory/jobs.txt") jobs, $(grep -c gpu "$directory/jobs.txt") of them with a GPU."
cd "$root"
.venv/bin/python -m tests.helpers.results "$directory"/{slurm,local}/results/demo
