# shellcheck shell=bash
# The long-lived processes of a private cluster. Each runs under `tini -s`, so
# all that it starts stays below it and can be ended with it.
#
#   supervisor       watches the owner, and cleans up
#     controller     munged, slurmctld; as root, all in a new PID namespace
#       node ...     munged, slurmd; serves `restart` and `kill`

NAMESPACES=(--mount --net --uts --ipc)

start_munged() {
    local socket=$DIR/run/munge-$1
    rm -f "$socket"
    munged --foreground --force --socket="$socket" \
        --key-file="$DIR/etc/munge.key" --seed-file="$socket.seed" \
        --pid-file="$socket.pid" 2>>"$DIR/log/munged-$1.stderr" &
    wait_until test -S "$socket"
}

isolate_node() {
    local node=$1 other cgroup
    echo "$node" >/proc/sys/kernel/hostname
    mount -t tmpfs tmpfs /dev/shm
    for other in "${NODES[@]}"; do
        [[ $other == "$node" ]] || mount -t tmpfs -r tmpfs "$DIR/local/$other"
    done
    for cgroup in "${CGROUPS[@]}"; do
        mount --bind "$cgroup/$node" "$(cut -d/ -f-5 <<<"$cgroup")"
    done
    ip link add eth0 type veth peer name "$node" netns 1
    nsenter --target 1 --net ip link set "$node" master switch up
    ip -batch - <<EOF
link set lo up
address add $SUBNET.${node#n}/24 dev eth0
link set eth0 up
EOF
}

start_slurmd() {
    slurmd -D -N "$1" "${@:2}" 2>>"$DIR/log/$1.stderr" &
    SLURMD=$(identity_of $!)
    if is_root; then
        wait_until is_listening 6818
    else
        wait_until is_listening $((PORT + ${1#n}))
    fi
}

be_node() {
    local node=$1 request
    export SLURM_CONF=$DIR/etc/slurm-$node.conf
    echo $$ >"$DIR/run/$node.pid"
    if is_root; then isolate_node "$node"; fi
    start_munged "$node"
    start_slurmd "$node"
    while read -r request; do
        if [[ $request == kill ]]; then
            kill_offspring
        elif is_alive "$SLURMD"; then
            kill -TERM "${SLURMD%:*}"
            wait_until has_ended "$SLURMD"
            start_slurmd "$node"
        else
            kill_offspring
            start_munged "$node"
            start_slurmd "$node" -b
        fi
        touch "$DIR/run/$node.served"
    done <>"$DIR/run/$node.requests"
}

start_node() {
    local node=$1 isolate=() cgroup
    if is_root; then isolate=(unshare "${NAMESPACES[@]}"); fi
    for cgroup in "${CGROUPS[@]}"; do
        mkdir "$cgroup/$node"
        echo "$BASHPID" >"$cgroup/$node/cgroup.procs"
    done
    [[ -z ${CGROUPS[*]} ]] || isolate+=(--cgroup)
    exec "${isolate[@]}" tini -s -- "$SELF" --dir "$DIR" be-node "$node"
}

isolate_controller() {
    local file
    echo ctl >/proc/sys/kernel/hostname
    for file in passwd group hosts; do
        mount --bind "$DIR/etc/$file" "/etc/$file"
    done
    # Hides the sockets of the machine's own services.
    mount -t tmpfs -o mode=755 tmpfs /run
    mount -t tmpfs tmpfs /dev/shm
    ip -batch - <<EOF
link set lo up
link add switch type bridge
address add $SUBNET.254/24 dev switch
link set switch up
EOF
}

start_accounting() {
    local user
    local database=(--no-defaults --user=root --datadir="$DIR/database")
    mariadb-install-db "${database[@]}" --skip-test-db >/dev/null
    mariadbd "${database[@]}" --socket="$DIR/run/mariadb" \
        --skip-grant-tables --bind-address=127.0.0.1 \
        --innodb-flush-log-at-trx-commit=0 2>"$DIR/log/mariadb.log" &
    wait_until is_listening 3306
    slurmdbd -D 2>"$DIR/log/slurmdbd.stderr" &
    wait_until sacctmgr list cluster
    sacctmgr -i add cluster private
    for user in "${!USER_ACCOUNTS[@]}"; do
        sacctmgr -i add account "${USER_ACCOUNTS[$user]}"
        sacctmgr -i add user "$user" account="${USER_ACCOUNTS[$user]}"
    done
}

be_controller() {
    local node
    export SLURM_CONF=$DIR/etc/slurm-ctl.conf
    if is_root; then isolate_controller; fi
    start_munged ctl
    if ((ACCOUNTING)); then start_accounting; fi
    slurmctld -D -i 2>"$DIR/log/slurmctld.stderr" &
    local slurmctld=$!
    until is_listening "$PORT"; do
        kill -0 "$slurmctld" 2>/dev/null || die "slurmctld has ended"
        sleep 0.05
    done
    for node in "${NODES[@]}"; do start_node "$node" & done
    wait_until all_nodes_are_idle
    touch "$DIR/run/ready"
    sleep infinity
}

all_nodes_are_idle() {
    [[ $(sinfo --noheader --Node --format=%T | sort -u) == idle ]]
}

remove_cluster() {
    local cgroup
    trap '' HUP INT TERM
    if [[ ${CGROUPS[*]} ]]; then
        # A frozen process does not die.
        find "${CGROUPS[@]}" -name freezer.state -exec tee {} + <<<THAWED || true
    fi
    kill_offspring
    for cgroup in "${CGROUPS[@]}"; do
        [[ ! -d $cgroup ]] || wait_until find "$cgroup" -type d -delete || true
    done
    chmod -R u+rwX "$DIR" || true
    rm -rf --one-file-system "$DIR"
}

# be_supervisor STARTER OWNER: the cluster lasts while the `up` command that
# starts it does, and once that has succeeded, while its owner does, if any.
be_supervisor() {
    local starter=$1 owner=$2 isolate=() controller
    trap remove_cluster EXIT
    trap exit HUP INT TERM
    identity_of $$ >"$DIR/run/supervisor"
    if is_root; then
        isolate=(setpriv --pdeathsig KILL
            unshare "${NAMESPACES[@]}" --pid --kill-child --mount-proc)
    fi
    [[ -z ${CGROUPS[*]} ]] || mkdir "${CGROUPS[@]}"
    "${isolate[@]}" tini -s -- "$SELF" --dir "$DIR" be-controller &
    echo $! >"$DIR/run/ctl.pid"
    controller=$(identity_of $!) || true
    while [[ -z $owner ]] || is_alive "$owner"; do
        is_alive "$starter" || [[ -e $DIR/run/started ]] || break
        is_alive "$controller" || touch "$DIR/run/failed"
        sleep 0.3 &
        wait $!
    done
}
