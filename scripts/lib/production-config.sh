# shellcheck shell=bash
# What the production cluster's guests find in /share when they boot. They copy
# its etc/ over their own.

slurm_conf() {
    cat <<'CONF'
ClusterName=production
SlurmctldHost=n1
SlurmUser=slurm
StateSaveLocation=/var/lib/slurm/slurmctld
SlurmdSpoolDir=/var/lib/slurm/slurmd
SlurmctldPidFile=/run/slurmctld/slurmctld.pid
SlurmdPidFile=/run/slurm/slurmd.pid
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup,task/affinity
JobAcctGatherType=jobacct_gather/cgroup
PrologFlags=Contain
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=300
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
MessageTimeout=60
MailProg=/bin/true
MpiDefault=none
ReturnToService=2
KillWait=5
SlurmdParameters=config_overrides
NodeName=n[1-2] CPUs=2 RealMemory=1500
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
}

write_slurm_config() {
    slurm_conf >slurm/slurm.conf
    printf 'Constrain%s=yes\n' Cores Devices RAMSpace SwapSpace >slurm/cgroup.conf
    if [[ $SLURM && -e $SLURM/lib/slurm/namespace_linux.so ]]; then
        echo NamespaceType=namespace/linux >>slurm/slurm.conf
        printf '%s\n' defaults: "  auto_base_path: true" "  base_path: /var/tmp/jobs" \
            "  clone_ns_flags: [CLONE_NEWNS, CLONE_NEWPID]" >slurm/namespace.yaml
    else
        echo JobContainerType=job_container/tmpfs >>slurm/slurm.conf
        printf '%s\n' AutoBasePath=true BasePath=/var/tmp/jobs >slurm/job_container.conf
    fi
}

# Debian's units are the same as SchedMD's, but for the path.
write_unit_overrides() {
    local daemon
    for daemon in slurmctld slurmd; do
        mkdir -p "systemd/system/$daemon.service.d"
        printf '%s\n' "[Service]" Environment=SLURM_CONF=/etc/slurm/slurm.conf \
            TimeoutSec=300 ExecStart= "ExecStart=${SLURM:-/usr}/sbin/$daemon --systemd" \
            >"systemd/system/$daemon.service.d/prefix.conf"
    done
}

write_share() (
    local user
    mkdir -p "$DIR"/share/{requests,etc/{slurm,nfs.conf.d,sysusers.d}}
    cp "$SOURCE_DIR/scripts/lib/production-boot.sh" "$DIR/share/boot"
    cp "$(package_path)" "$DIR/share/joulemark.deb"
    echo "$SLURM" >"$DIR/share/slurm-prefix"
    cd "$DIR/share/etc" || exit
    printf '%s\n' "127.0.0.1 localhost" "10.88.0.1 n1" "10.88.0.2 n2" >hosts
    : >resolv.conf
    for user in "${!USER_IDS[@]}"; do
        echo "u $user ${USER_IDS[$user]} - /home/$user /bin/bash"
    done >sysusers.d/site.conf
    echo "u joulemark 4900" >>sysusers.d/site.conf
    printf '/export/%s 10.88.0.0/24(rw,sync,root_squash,no_subtree_check)\n' \
        home archive >exports
    # A new server would otherwise refuse to open files for 90 s.
    printf '%s\n' "[nfsd]" grace-time=10 lease-time=10 >nfs.conf.d/grace.conf
    printf '%s\n' "[node]" "idle_watts = 100" "full_watts = 300" \
        "[site]" "archive = /archive" "archive_user = joulemark" >../joulemark.conf
    write_slurm_config
    write_unit_overrides
)
