#!/usr/bin/env bats
# Collectors keep out of slurmd's cgroups and the jobs', here on cgroup v1. Slurm
# takes v2 only on a machine without v1, so tests/unit/test_cgroup.c lays those out
# itself, and tests/production has the real thing.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report

setup_file() {
    require_root "for cgroups"
    [[ -w /sys/fs/cgroup/freezer ]] || skip "needs cgroup v1"
    cluster_start --nodes 1 --cgroup
}

teardown_file() { cluster_stop; }
setup() { enter_workdir && write_config; }
teardown() { cluster_settle; }

@test "a collector that a step starts does not stay in the job's cgroup" {
    submit --wrap "srun --joulemark bash -c 'grep freezer /proc/self/cgroup >own
        until [[ -e stop ]]; do sleep 0.1; done'"
    wait_until test -s own
    grep "job_$JOB/step_0" own
    on_node n1 grep freezer "/proc/$(collectors_of n1 "$JOB")/cgroup" >collector
    run ! grep job_ collector
    touch stop
    wait_for_empty_queue
    holds .complete show "$(the_report)"
}

# Put n1's slurmd where systemd would, in the one hierarchy that the cluster owns.
enter_unit() {
    on_node n1 sh -c 'mkdir -p "$0" && echo "$1" >"$0/cgroup.procs"' \
        /sys/fs/cgroup/freezer/system.slice/slurmd.service "$1"
}

# Start a job whose collector is the prolog's. Sets COLLECTOR.
start_from_unit() {
    enter_unit "$(<"$CLUSTER_DIR/run/slurmd-n1.pid")"
    submit --joulemark --wrap 'touch started; until [ -e stop ]; do sleep 0.1; done'
    wait_until test -e started
    COLLECTOR=$(collectors_of n1 "$JOB")
}

@test "the prolog's collector leaves slurmd's cgroup, and no other" {
    start_from_unit
    on_node n1 cat "/proc/$(<"$CLUSTER_DIR/run/slurmd-n1.pid")/cgroup" >slurmd
    on_node n1 cat "/proc/$COLLECTOR/cgroup" >collector
    grep ':freezer:.*/n1/system.slice/slurmd.service$' slurmd
    sed '/:freezer:/s,/system.slice/slurmd.service,,' slurmd | diff - collector
    touch stop
    wait_for_empty_queue
    holds .complete show "$(the_report)"
}

@test "doctor names a collector that is in slurmd's cgroup" {
    start_from_unit
    doctor=(on_node n1 SLURMD_NODENAME=n1 "$JOULEMARK_PREFIX/bin/joulemark" doctor)
    run -0 "${doctor[@]}"
    grep -E '^collectors +works' <<<"$output"
    enter_unit "$COLLECTOR"
    run -1 "${doctor[@]}"
    grep -E "^collectors +wrong .* job-$JOB \(pid $COLLECTOR\) .*/slurmd.service;" <<<"$output"
}
