#!/usr/bin/env bats
# Slurm's cgroups are Slurm's to remove. It takes v2 only on a machine without v1,
# so tests/unit/test_cgroup.c lays those out itself.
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
