# shellcheck shell=bash
# The directory of a private cluster and the configuration files in it.

SUBNET=10.77.0

is_listening() {
    [[ $(ss -Hltn "sport = :$1") ]]
}

# free_ports COUNT: print the first of COUNT unused ports, below those that the
# kernel gives to clients.
free_ports() {
    local first
    while :; do
        first=$((12000 + SRANDOM % 20000))
        [[ $(ss -Hatn "sport >= :$first and sport < :$((first + $1))") ]] ||
            break
    done
    echo "$first"
}

# Slurm can listen only on every address or on that of the host's name.
loopback_address() {
    local found
    read -r found _ < <(getent ahostsv4 "$HOSTNAME") || true
    [[ $found == 127.* ]] ||
        die "the host name $HOSTNAME stands for ${found:-no address}, not" \
            "for loopback, so the cluster would not be private: run as root," \
            "or give the name the address 127.0.0.1 in /etc/hosts"
    echo "$found"
}

isolated_topology() {
    echo "SlurmctldHost=ctl"
    echo "NodeName=n[1-${#NODES[@]}] CPUs=$CPUS RealMemory=4000${GPU_COUNT:+ Gres=gpu:$GPU_COUNT}"
}

loopback_topology() {
    local node host=${HOSTNAME%%.*}
    echo "SlurmctldHost=$host($ADDRESS)"
    echo "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny"
    for node in "${NODES[@]}"; do
        echo "NodeName=$node NodeHostname=$host NodeAddr=$ADDRESS" \
            "Port=$((PORT + ${node#n})) CPUs=$CPUS RealMemory=4000${GPU_COUNT:+ Gres=gpu:$GPU_COUNT}"
    done
}

default_slurm_conf() {
    local proctrack=linuxproc
    [[ -z ${CGROUPS[*]} ]] || proctrack=cgroup
    cat <<EOF
ClusterName=private
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
SlurmctldPort=$PORT
AuthType=auth/munge
StateSaveLocation=$DIR/state
SlurmdSpoolDir=$DIR/local/%n/slurmd
TmpFS=$DIR/local/%n/tmp
SlurmctldPidFile=$DIR/run/slurmctld.pid
SlurmdPidFile=$DIR/run/slurmd-%n.pid
SlurmctldLogFile=$DIR/log/slurmctld.log
SlurmdLogFile=$DIR/log/%n.log
PlugStackConfig=$DIR/etc/plugstack.conf
ProctrackType=proctrack/$proctrack
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/linux
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1,bf_interval=1,requeue_delay=1
DebugFlags=NO_CONF_HASH
MailProg=/bin/true
MpiDefault=none
ReturnToService=2
KillWait=3
EOF
    [[ -z $GPU_COUNT ]] || echo "GresTypes=gpu"
    if is_root; then isolated_topology; else loopback_topology; fi
    echo "PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP"
    if ((ACCOUNTING)); then
        echo "AccountingStorageType=accounting_storage/slurmdbd"
        echo "AccountingStorageHost=ctl"
        echo "AccountingStoragePass=$DIR/run/munge-ctl"
    fi
}

# Slurm complains of a key that is set twice, so the caller's lines replace the
# defaults, except for the keys that are lists.
slurm_conf() {
    local line key
    local -A replaced=()
    for line in "${EXTRA_CONF[@]}"; do
        key=${line%%=*}
        replaced[${key,,}]=1
    done
    unset 'replaced[nodename]' 'replaced[partitionname]'
    default_slurm_conf | while read -r line; do
        key=${line%%=*}
        [[ ${replaced[${key,,}]:-} ]] || echo "$line"
    done
    printf '%s\n' "${EXTRA_CONF[@]}"
}

# Left to choose, slurmd would set up cgroup v2 through the machine's systemd.
# The v1 plugin does nothing unless it is used; "disabled" came with 24.05.
cgroup_conf() {
    local release
    read -r _ release < <(slurmd -V)
    if [[ ${CGROUPS[*]} ]] || ((${release%%.*} < 24)); then
        echo "CgroupPlugin=cgroup/v1"
    else
        echo "CgroupPlugin=disabled"
    fi
}

# Slurm wants a device file for each GPU, and any will do.
gres_conf() {
    local devices=(null zero full random)
    printf 'Name=gpu File=/dev/%s\n' "${devices[@]:0:GPU_COUNT}"
}

slurmdbd_conf() {
    cat <<EOF
DbdHost=ctl
SlurmUser=root
AuthInfo=socket=$DIR/run/munge-ctl
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
LogFile=$DIR/log/slurmdbd.log
PidFile=$DIR/run/slurmdbd.pid
EOF
}

# The files that stand in for those of /etc inside the namespaces.
write_names() {
    local user id node
    for user in "${!USER_IDS[@]}"; do
        id=${USER_IDS[$user]}
        echo "$user:*:$id:$id::$DIR/home/$user:/bin/bash" >>"$DIR/etc/passwd"
        echo "$user:x:$id:" >>"$DIR/etc/group"
        install -d -o "$id" -g "$id" "$DIR/home/$user"
    done
    echo "project:x:4100:alice" >>"$DIR/etc/group"
    cat /etc/passwd >>"$DIR/etc/passwd"
    cat /etc/group >>"$DIR/etc/group"
    {
        echo "127.0.0.1 localhost"
        echo "$SUBNET.254 ctl"
        for node in "${NODES[@]}"; do echo "$SUBNET.${node#n} $node"; done
    } >"$DIR/etc/hosts"
}

write_cluster_directory() {
    local host node
    # Without root, the mode keeps other users from the munge sockets.
    if is_root; then chmod 755 "$DIR"; else chmod 700 "$DIR"; fi
    mkdir "$DIR"/{etc,log,run,state}
    mkdir -m 1777 "$DIR/tmp"
    declare -p NODES CPUS PORT ADDRESS SLURM CGROUPS ACCOUNTING |
        sed 's/^declare /&-g /' >"$DIR/etc/cluster-settings"
    for node in "${NODES[@]}"; do
        mkdir -p "$DIR/local/$node/slurmd"
        mkdir -m 1777 "$DIR/local/$node/tmp"
        mkfifo -m 600 "$DIR/run/$node.requests"
    done
    slurm_conf >"$DIR/etc/slurm.conf"
    # Each host has its own munged: current releases decode one credential on
    # every node, which a shared munged rejects as a replay.
    for host in ctl "${NODES[@]}"; do
        printf '%s\n' "AuthInfo=socket=$DIR/run/munge-$host,cred_expire=10" \
            "Include $DIR/etc/slurm.conf" >"$DIR/etc/slurm-$host.conf"
    done
    [[ -z $GPU_COUNT ]] || gres_conf >"$DIR/etc/gres.conf"
    cgroup_conf >"$DIR/etc/cgroup.conf"
    # See "Faults of other programs" in docs/testing.md.
    echo PMIxCollFence=ring >"$DIR/etc/mpi.conf"
    if [[ ${EXTRA_CONF[*]} == *acct_gather_profile/hdf5* ]]; then
        echo "ProfileHDF5Dir=$DIR/profile" >"$DIR/etc/acct_gather.conf"
    fi
    printf '%s\n' "${PLUGSTACK[@]}" >"$DIR/etc/plugstack.conf"
    head -c 128 /dev/urandom | install -m 600 /dev/stdin "$DIR/etc/munge.key"
    if ((ACCOUNTING)); then
        slurmdbd_conf | install -m 600 /dev/stdin "$DIR/etc/slurmdbd.conf"
    fi
    if is_root; then write_names; fi
}
