#!/usr/bin/env bats
# Faults planted in real jobs. tests/unit/test_findings.c plants those that need
# other hardware, long runs or an idle machine.
# shellcheck disable=SC2154 # `run --separate-stderr` sets stderr

load ../lib/helpers
load ../lib/report

SRUN=(srun --joulemark --mpi=pmix -N2 -n4)

setup_file() { cluster_start && build_program planted; }
teardown_file() { cluster_stop; }
setup() { enter_workdir; }
teardown() { cluster_settle; }

# cancel_after_stop SECONDS ARGUMENT...: the seconds are how long ranks wait.
cancel_after_stop() {
    as_user "${SRUN[@]}" "$PROGRAMS/planted" "${@:2}" >out 2>&1 &
    wait_until test -e stopped
    sleep "$1"
    as_user scancel --me
    wait $! || true
    wait_for_empty_queue
    cat out
}

@test "a rank with more work is a straggler, and the summary says so" {
    run --separate-stderr -0 as_user "${SRUN[@]}" "$PROGRAMS/planted" work 1 4 200
    echo "$stderr"
    [[ ${stderr_lines[1]} == "Finding    straggler: rank 1 on n1 "* ]]
    holds '.[0] | [.rule, .rank, .node, .phase] == ["straggler", 1, "n1", "solve/work"]
        and (.message | contains("more work")) and .core_hours > 0' \
        findings "$(the_report)"
}

@test "a rank that sleeps is a straggler" {
    as_user "${SRUN[@]}" "$PROGRAMS/planted" sleep 1 30 50
    holds '.[0] | [.rule, .rank, .phase] == ["straggler", 1, "solve/work"]
        and (.message | endswith("sleep or I/O"))' findings "$(the_report)"
}

@test "a hang in a collective names the rank that never arrived" {
    cancel_after_stop 2.5 hang 3 1 20
    holds 'length == 1 and (.[0] | [.rule, .rank, .node, .phase]
        == ["hang", 3, "n2", "solve/work"] and (.message
        | test("^3 ranks waited [0-9.]+ s in MPI_Allreduce; rank 3 on n2 never arrived, last seen in ")))' \
        findings "$(the_report)"
}

@test "a hang along a chain of messages names its start" {
    cancel_after_stop 2.5 chain 1 1 20
    holds '.[0] | [.rule, .rank] == ["hang", 1] and (.message | contains("MPI_Recv"))' \
        findings "$(the_report)"
}

@test "a job that is cancelled while it works has no hang" {
    cancel_after_stop 1.5 endless 0 1 100
    holds 'all(.rule != "hang" and .rule != "failed_rank")' findings "$(the_report)"
}

@test "the summary of a crash leads with the rank that failed" {
    run --separate-stderr as_user "${SRUN[@]}" --kill-on-bad-exit \
        "$PROGRAMS/planted" crash 1 1 20
    echo "$stderr"
    grep -A1 '^Joulemark .* failed' <<<"$stderr" |
        grep '^Finding    failed_rank: rank 1 on n1 died of signal 11'
    wait_for_empty_queue
    holds '.[0] | [.rule, .rank, .phase] == ["failed_rank", 1, "solve/work"]' \
        findings "$(the_report)"
}

@test "ranks bound to one CPU are found" {
    local cpu
    cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
    as_user srun --joulemark --mpi=pmix -N1 -n2 taskset -c "$cpu" \
        "$PROGRAMS/planted" none 0 1 400
    holds 'any([.rule, .rank, .node] == ["shared_cpu", 0, "n1"])' \
        findings "$(the_report)"
}

@test "a node without work is found" {
    printf '[findings]\nmin_run = 0s\n' >site.conf
    as_user sbatch --wait --joulemark -N2 \
        --wrap "srun --mpi=pmix -N1 -n1 -w n1 $PROGRAMS/planted none 0 1 500"
    wait_for_empty_queue
    JOULEMARK_CONF=site.conf holds 'any(.rule == "idle_nodes"
        and .message == "1 of 2 nodes ran no step" and (.evidence | contains("only n1")))' \
        findings "$(the_report)"
}

@test "a real job's trace has each rank's nested phases" {
    as_user "${SRUN[@]}" "$PROGRAMS/planted" none 0 1 200
    joulemark export "$(the_report)" | jq -e '.traceEvents
        | map(select(.ph == "X")) | group_by(.tid) | length == 4 and all(
            map(select(.name == "solve")) as $outer | map(select(.name == "solve/work"))
            | length > 0 and all(. as $inner | $outer
                | any(.ts <= $inner.ts and .ts + .dur >= $inner.ts + $inner.dur)))'
}
