#!/usr/bin/env bats
# What users and administrators see on a cluster with systemd, cgroup v2, NFS and a
# private /tmp. `scripts/check production` runs this in the guests of
# scripts/production. JOULEMARK_GUESTS may name the directory of guests that are up.
# shellcheck disable=SC2016,SC2154

bats_require_minimum_version 1.5.0

SOURCE_DIR=$(realpath "$BATS_TEST_DIRNAME/../..")
# shellcheck source=../../scripts/lib/common.sh
source "$SOURCE_DIR/scripts/lib/common.sh"

# Each look at a guest starts processes on an emulated processor.
WAIT_LIMIT_S=300 WAIT_PAUSE_S=2

production() { "$SOURCE_DIR/scripts/production" --dir "$GUESTS" "$@"; }
as_user() { production run env --chdir="$WORKDIR" "$@"; }
on_node() { production run --user root --node "$@"; }

setup_file() {
    export GUESTS=${JOULEMARK_GUESTS:-$BATS_FILE_TMPDIR/guests} PROGRAM
    [[ ${JOULEMARK_GUESTS:-} ]] || production up --owner $$
    PROGRAM=$(production compile "$SOURCE_DIR/tests/programs/holds_memory.c")
}

teardown_file() {
    [[ ${JOULEMARK_GUESTS:-} ]] || production down
}

setup() {
    WORKDIR=$(production run mktemp -d /home/alice/work.XXXXXX)
    cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
    if [[ ! ${BATS_TEST_COMPLETED:-} ]]; then
        as_user sh -c 'ls -lA; cat out' || true
        production logs
        on_node n1 scancel --user alice
    fi
    wait_until queue_is_empty
    [[ $(on_node n1 sinfo --noheader --format=%T) == idle ]]
}

queue_is_empty() {
    local jobs
    jobs=$(on_node n1 squeue --noheader) && echo "$jobs" && [[ -z $jobs ]]
}

# holds FILTER ARGUMENT...: jq's filter is true of the user's command's JSON.
holds() {
    local json
    json=$(as_user joulemark "${@:2}" --json) || return
    jq -e "$1" <<<"$json" || { echo "$json" && false; }
}

# start_job OPTION...: sbatch the program, and wait until it runs. Sets JOB.
start_job() {
    JOB=$(as_user sbatch --parsable -o out -N2 -n4 "$@")
    wait_until as_user test -e started
}

# Print the id of the job that the last `run --separate-stderr` summed up.
summarized_job() {
    sed -n 's/^.*Joulemark  job \([0-9]*\) .*/\1/p' <<<"$stderr" | grep .
}

# The program ran as four ranks of 100 MiB on two nodes, and all of it is there.
report_is_whole() {
    local report=joulemark-$1.h5
    holds '.complete and .state == "COMPLETED" and .nodes == 2 and .ranks == 4' show "$report"
    holds 'map(select(.step != "batch")) | length == 4 and all(.cpu_s >= 1
        and .peak_rss_bytes > 100 * 1048576 and .peak_rss_bytes < 200 * 1048576)' \
        ranks "$report"
    holds 'map(select(.call | IN("MPI_Barrier", "MPI_Allreduce")) | .count) == [4, 4]' \
        calls "$report"
    holds 'length == 2 and all(.energy_j > 0)' nodes "$report"
}

finish_job() {
    as_user touch stop
    wait_until queue_is_empty
    report_is_whole "$JOB"
}

# Each node has a collector, and all of our processes are in Slurm's leaf for such.
collectors_are_in_the_system_leaf() {
    local node
    for node in n1 n2; do
        on_node "$node" ps -e -ww -o comm= -o cgroup:200= | grep ^joulemark >ours
        cat ours
        run -1 grep -vE ' 0::/system.slice/(n._)?slurmstepd.scope/system$' ours
    done
}

has_no_process_of_ours() {
    local status=0
    on_node "$1" pgrep -l ^joulemark || status=$?
    ((status == 1))
}

@test "the guests have cgroup v2, squash root and give a job a private /tmp" {
    [[ $(on_node n2 stat -f -c %T /sys/fs/cgroup /home /archive | xargs) == "cgroup2fs nfs nfs" ]]
    run -1 on_node n2 touch /archive/by-root
    [[ $output == *"Permission denied"* ]]
    on_node n2 touch /tmp/of-the-host
    [[ $(as_user srun -w n2 sh -c 'test -e /tmp/of-the-host || echo hidden') == hidden ]]
}

@test "an MPI job on two nodes leaves one whole report on NFS, and no process" {
    as_user touch stop
    run --separate-stderr -0 as_user srun --joulemark --mpi=pmix -N2 -n4 "$PROGRAM" 100
    [[ $stderr != *"joulemark: warning"* ]]
    job=$(summarized_job)
    report_is_whole "$job"
    wait_until queue_is_empty
    wait_until has_no_process_of_ours n1
    wait_until has_no_process_of_ours n2
    [[ $(as_user ls -A | xargs) == "joulemark-$job.h5 started stop" ]]
}

@test "the archive on NFS shows a job to its user and to root, and to no other" {
    run --separate-stderr -0 as_user srun --joulemark -N2 true
    job=$(summarized_job)
    filed='length == 1 and .[0].user == "alice" and .[0].nodes == 2 and .[0].energy_j > 0'
    wait_until holds "$filed" acct -j "$job"
    on_node n2 joulemark acct -j "$job" --json | jq -e "$filed"
    production run --user bob joulemark acct -a -j "$job" --json | jq -e 'length == 0'
}

@test "slurmd is restarted and reconfigured during a job, whose report is whole" {
    start_job --joulemark --wrap "srun --mpi=pmix $PROGRAM 100"
    collectors_are_in_the_system_leaf
    for node in n1 n2; do on_node "$node" systemctl restart slurmd; done
    on_node n1 scontrol reconfigure
    for node in n1 n2; do
        wait_until on_node "$node" scontrol show slurmd
        on_node "$node" systemctl is-active slurmd
    done
    collectors_are_in_the_system_leaf
    finish_job
    as_user grep "^Joulemark  job $JOB completed" out
}

@test "a collector that a step starts leaves the job's cgroup, and its report is whole" {
    start_job --wrap "srun --joulemark --mpi=pmix $PROGRAM 100"
    collectors_are_in_the_system_leaf
    finish_job
    wait_until holds 'length == 1 and .[0].nodes == 2' acct -j "$JOB"
    for node in n1 n2; do
        [[ -z $(on_node "$node" find /sys/fs/cgroup -name 'step_*') ]]
    done
}

@test "a job that works in its private /tmp leaves one report, in the home directory" {
    JOB=$(as_user sbatch --parsable --joulemark -o "$WORKDIR/out" -N2 --chdir=/tmp \
        --wrap 'srun true')
    wait_until queue_is_empty
    holds '.complete and .nodes == 2' show "/home/alice/joulemark-$JOB.h5"
    as_user grep -Fx "/home/alice/joulemark-$JOB.h5" out
    for node in n1 n2; do
        [[ -z $(on_node "$node" find /tmp /var/tmp -name "joulemark-$JOB.*") ]]
    done
}

@test "a job that the kernel kills for its memory is reported so" {
    run --separate-stderr ! as_user srun --joulemark --mpi=pmix --mem=150M "$PROGRAM" 400
    holds '.state == "OUT_OF_MEMORY"' show "joulemark-$(summarized_job).h5"
}

@test "doctor is content, as a user in a job and as root" {
    content='all(.status != "wrong") and (map(select(.status == "works") | .check)
        | contains(["installation", "configuration", "delivery", "collectors", "plugin"]))'
    as_user srun --joulemark joulemark doctor --json | tee /dev/stderr | jq -e "$content"
    on_node n2 joulemark doctor --json | tee /dev/stderr | jq -e "$content"
}
