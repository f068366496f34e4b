#!/usr/bin/env bats
# The promises of scripts/cluster. Each test has its own cluster, without the
# plugin.

load ../lib/helpers

setup() {
    # shellcheck source=../../scripts/lib/process.sh
    source "$SOURCE_DIR/scripts/lib/process.sh"
    enter_workdir
    CLUSTER_DIR=$(mktemp -d "$(public_tmp)/jm.XXXXXX")
    CALLER=()
}

teardown() {
    cluster down
}

# As in the helpers, but through CALLER.
cluster() {
    "${CALLER[@]}" "${SCRIPTS:-$SOURCE_DIR/scripts}/cluster" \
        --dir "$CLUSTER_DIR" "$@"
}

up() {
    cluster up --owner $$ "$@"
}

# From here on an ordinary user calls the script. Slurm needs one with a name.
give_up_root() {
    is_root || return 0
    SCRIPTS=$WORKDIR/scripts
    cp -r "$SOURCE_DIR/scripts" "$SCRIPTS"
    chown -R nobody "$WORKDIR" "$CLUSTER_DIR"
    CALLER=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups
        env HOME="$WORKDIR")
}

# Set PROCESSES to all of the cluster's, as they are now.
note_processes() {
    local supervisor pid
    supervisor=$(<"$CLUSTER_DIR/run/supervisor")
    PROCESSES=("$supervisor")
    for pid in $(descendants_of "$(($(ps -o ppid= "${supervisor%:*}")))"); do
        PROCESSES+=("$(identity_of "$pid" || true)")
    done
}

nothing_is_left() {
    local process
    for process in "${PROCESSES[@]}"; do
        has_ended "$process" || return
    done
    [[ ! -e $CLUSTER_DIR ]]
}

# Start a job on both nodes whose tasks each leave a detached daemon. A daemon
# holds the lock NODE.lock for as long as it lives.
start_job_with_daemons() {
    # shellcheck disable=SC2016
    cluster run sbatch --quiet -N2 --wrap 'srun sh -c "
        setsid -f flock \$SLURMD_NODENAME.lock sleep 1000 >/dev/null 2>&1
        sleep 1000"'
    wait_until daemon_is_alive n1
    wait_until daemon_is_alive n2
}

daemon_is_alive() {
    [[ -e $1.lock ]] && ! flock --nonblock "$1.lock" true
}

assert_mpi_job_runs() {
    build_program rank_sum
    run -0 --separate-stderr \
        cluster run srun --mpi=pmix -N2 -n3 "$PROGRAMS/rank_sum"
    [ "$(sort <<<"$output")" = $'rank 0 sum 3\nrank 1 sum 3\nrank 2 sum 3' ]
}

assert_down_leaves_nothing() {
    start_job_with_daemons
    note_processes
    cluster down
    nothing_is_left
    run ! daemon_is_alive n1
    run ! daemon_is_alive n2
}

assert_node_can_be_killed() {
    start_job_with_daemons
    cluster restart n1
    daemon_is_alive n1
    cluster kill n2
    run ! daemon_is_alive n2
    daemon_is_alive n1
    cluster run scancel 1
    cluster restart n2
    cluster run timeout 60 srun -N2 true
}

machine_state() {
    hostname
    cat /etc/passwd /etc/group /etc/hosts /proc/self/mounts
    ip -brief address
}

@test "an MPI job runs on two nodes" {
    up
    assert_mpi_job_runs
}

@test "nodes have their own names and storage, and users their own accounts" {
    require_root "for namespaces"
    up
    run -0 --separate-stderr as_user srun -N2 hostname
    [ "$(sort <<<"$output")" = $'n1\nn2' ]
    # shellcheck disable=SC2016
    local whoami=(srun --quiet sh -c 'echo "$(id -un) $SLURM_JOB_ACCOUNT"')
    [ "$(as_user "${whoami[@]}")" = "alice physics" ]
    [ "$(as_other_user "${whoami[@]}")" = "bob chemistry" ]
    on_node n1 touch "$CLUSTER_DIR/local/n1/mark"
    [ -e "$CLUSTER_DIR/local/n1/mark" ]
    run -1 on_node n2 test -e "$CLUSTER_DIR/local/n1/mark"
}

@test "the machine's name, users, mounts and network stay as they were" {
    local before
    before=$(machine_state)
    up
    [ "$(machine_state)" = "$before" ]
}

@test "down ends jobs and detached daemons, and removes the directory" {
    up
    assert_down_leaves_nothing
}

@test "the cluster ends with its owner, even after kill -9" {
    sleep 1000 3>&- &
    local owner=$!
    cluster up --owner "$owner"
    note_processes
    kill -KILL "$owner"
    wait_until nothing_is_left
}

@test "an interrupted start leaves nothing" {
    # A node that never registers keeps the start waiting.
    "$SOURCE_DIR/scripts/cluster" --dir "$CLUSTER_DIR" up \
        --conf "NodeName=absent NodeAddr=127.0.0.1 Port=1 State=DRAIN" 3>&- &
    local starter=$!
    wait_until test -s "$CLUSTER_DIR/run/slurmd-n2.pid"
    note_processes
    kill -KILL "$starter"
    wait_until nothing_is_left
}

@test "a failed start shows the cause and leaves nothing" {
    run -1 up --conf NoSuchKey=1
    [[ $output == *NoSuchKey* ]]
    [ ! -e "$CLUSTER_DIR" ]
}

@test "a node can be restarted, killed and booted" {
    up
    assert_node_can_be_killed
}

@test "options set the nodes and replace lines of slurm.conf" {
    up --nodes 3 --cpus 2 --conf KillWait=7
    [ "$(cluster run sinfo -h -o '%N %c' 2>&1)" = "n[1-3] 2" ]
    cluster run scontrol show config | grep -E '^KillWait += 7 '
}

@test "a directory that holds other files is left alone" {
    CLUSTER_DIR=$CLUSTER_DIR/inner
    mkdir "$CLUSTER_DIR"
    touch "$CLUSTER_DIR/thesis"
    run -1 up
    [[ $output == *"neither a cluster nor an empty directory"* ]]
    run -1 cluster down
    rm "$CLUSTER_DIR/thesis"
    rmdir "$CLUSTER_DIR" "${CLUSTER_DIR%/*}"
}

@test "--cgroup tracks jobs in cgroups that go with the cluster" {
    require_root "for cgroups"
    [[ -w /sys/fs/cgroup/freezer ]] || skip "needs cgroup v1"
    up --cgroup
    local cgroups
    mapfile -t cgroups < <(grep -o '/sys/fs/cgroup/[^"]*' "$CLUSTER_DIR/etc/cluster-settings")
    start_job_with_daemons
    [[ $(find "${cgroups[0]}/n2" -name job_1) ]]
    cluster down
    [[ ! -e ${cgroups[0]} && ! -e ${cgroups[1]} && ! -e ${cgroups[2]} ]]
}

@test "--accounting records a job under its user's account" {
    require_root "for namespaces"
    [[ -x /usr/sbin/slurmdbd && -x /usr/sbin/mariadbd ]] ||
        skip "needs the packages slurmdbd and mariadb-server"
    up --accounting
    as_other_user srun true
    is_recorded() {
        [ "$(as_admin sacct -anXP -o user,account)" = "bob|chemistry" ]
    }
    wait_until is_recorded
}

@test "without root: an MPI job runs, and the daemons listen only on loopback" {
    give_up_root
    up
    assert_mpi_job_runs
    local file sockets
    for file in "$CLUSTER_DIR"/run/slurm*.pid; do
        sockets=$("${CALLER[@]}" ss -Hltnp | awk "/pid=$(<"$file"),/ {print \$4}")
        [[ $sockets =~ ^127\.[0-9.:]+$ ]]
    done
}

@test "without root: an MPI job runs where the host is 127.0.1.1, as on Debian" {
    require_root "to rename the host"
    give_up_root
    printf '%s\n' "127.0.0.1 localhost" "127.0.1.1 box" >hosts
    # shellcheck disable=SC2016
    CALLER=(unshare --mount --uts sh -c 'echo box >/proc/sys/kernel/hostname &&
        mount --bind "$0" /etc/hosts && exec env -u HOSTNAME "$@"' "$PWD/hosts" "${CALLER[@]}")
    up
    grep NodeAddr=127.0.1.1 "$CLUSTER_DIR/etc/slurm.conf"
    assert_mpi_job_runs
}

@test "without root: a node can be restarted, killed and booted" {
    give_up_root
    up
    assert_node_can_be_killed
}

@test "without root: down leaves nothing, and spares a second cluster" {
    local first=$CLUSTER_DIR second=$CLUSTER_DIR-2
    give_up_root
    up
    CLUSTER_DIR=$second
    up
    assert_down_leaves_nothing
    CLUSTER_DIR=$first
    cluster run srun -N2 true
}
