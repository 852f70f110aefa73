#!/usr/bin/env bash
# tests/slurm.sh COMMAND...: run COMMAND beside a one-node Slurm, then stop it. Needs root.
# The cluster lives in network, mount and process namespaces of its own, so nothing else can reach it
# and nothing of it outlives this script. Its partitions are cpu, and gpu with one dummy GPU.
set -euo pipefail
if [ $$ -ne 1 ]; then
  exec unshare --net --mount --uts --pid --fork --kill-child --mount-proc bash "$0" "$@"
fi

hostname localhost
ip link set lo up
ip address add 127.0.0.2/8 dev lo # glibc resolves no IPv4 name while 127.0.0.1 is the only address
home=$(mktemp -d)
trap 'kill -KILL -1 2>/dev/null; umount --lazy /etc/slurm; rm -rf "$home"' EXIT # as process 1, "all" is this namespace
chmod 755 "$home"
mkdir "$home/state" "$home/spool"
mknod "$home/gpu0" c 1 3
mount --bind "$home" /etc/slurm # seen only here; job steps do not inherit SLURM_CONF

cat >"$home/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home/state
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
SlurmctldLogFile=$home/slurmctld.log
SlurmdLogFile=$home/slurmd.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
GresTypes=gpu
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000 Gres=gpu:1
PartitionName=cpu Nodes=localhost Default=YES MaxTime=INFINITE State=UP
PartitionName=gpu Nodes=localhost MaxTime=INFINITE State=UP
CONF
echo "Name=gpu File=$home/gpu0" >"$home/gres.conf"

mungekey --create --keyfile "$home/munge.key"
munged --force --key-file "$home/munge.key" --socket "$home/munge.socket" \
  --pid-file "$home/munge.pid" --log-file "$home/munge.log" --seed-file "$home/munge.seed"
slurmctld
slurmd -N localhost
for _ in $(seq 60); do
  if [ "$(sinfo --noheader --partition cpu --format %t)" = idle ]; then
    "$@"
    exit
  fi
  sleep 0.5
done
tail "$home"/*.log >&2
exit 1
