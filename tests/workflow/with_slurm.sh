#!/usr/bin/env bash
# Usage, as root: with_slurm.sh FOLDER COMMAND...
# Runs COMMAND beside a one-node Slurm whose state is in FOLDER.
#
# Snakemake's job steps look for slurm.conf only in its default place. Private mount, process and
# network namespaces put ours there without touching an existing set-up or its ports, and end
# every daemon when the command ends.
set -euo pipefail
if [[ "${1:-}" != --inside ]]; then
    exec unshare --mount --uts --net --pid --fork --kill-child --mount-proc bash "$0" --inside "$@"
fi
state=$2
shift 2

mkdir -p "$state"/{etc,spool,saved}
hostname localhost
ip link set lo up
# Name lookups answer only when some address other than 127.0.0.1 is configured.
ip address add 127.0.0.2/8 dev lo
cat >"$state/etc/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/saved
SlurmdSpoolDir=$state/spool
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
SlurmctldLogFile=$state/slurmctld.log
SlurmdLogFile=$state/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$state/completed.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=test Nodes=ALL Default=YES State=UP
CONF
mount --bind "$state/etc" /etc/slurm

mungekey --create --keyfile="$state/munge.key"
munged --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munge.pid" --log-file="$state/munge.log" --seed-file="$state/munge.seed"
slurmctld
slurmd
for _ in $(seq 100); do
    [[ "$(sinfo --noheader --format=%t)" == idle ]] && { "$@"; exit; }
    sleep 0.2
done
echo "Slurm did not start; see $state/slurm*.log" >&2
exit 1
