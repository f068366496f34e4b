#!/usr/bin/env bats
# However a job ends, it leaves a report that says how.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report

setup_file() {
    cluster_start --conf MessageTimeout=4
    build_program ending
}

teardown_file() { cluster_stop; }
setup() { enter_workdir && write_config; }

teardown() {
    cluster_settle || return
    [[ -z ${MEMORY_CGROUP:-} ]] || wait_until rmdir "$MEMORY_CGROUP"
    wait_until leaves_nothing_behind
}

SRUN=(srun --mpi=pmix --kill-on-bad-exit -N2 -n3)

# Returns once ranks 0 and 1 wait for rank 2, and both nodes have saved that.
await_hang() {
    wait_until has_checkpoint_with n1 MPI_Allreduce
    wait_until has_checkpoint_with n2 MPI_Barrier
}

# hang_in_batch [OPTION...]
hang_in_batch() {
    submit --joulemark --no-requeue -N2 -n3 "$@" \
        --wrap "${SRUN[*]} $PROGRAMS/ending hang 2"
    await_hang
}

hang_in_srun() {
    as_user bash -c 'echo $$ >srun.pid; exec "$@"' - \
        "${SRUN[@]}" --joulemark "$PROGRAMS/ending" hang 2 >out 2>&1 &
    await_hang
}

# ended STATE [FAILED_RANK]: with every rank, each last seen in its phase.
ended() {
    local row
    wait_for_empty_queue
    REPORT=$(the_report)
    holds ".state | test(\"^($1)$\")" show "$REPORT"
    holds 'map(select(.last_phase == "solve" and .last_call != null) | .rank)
        == [0, 1, 2]' ranks "$REPORT"
    (($# > 1)) || return 0
    row=$(column "$REPORT" job/failed_rank_row | jq '.[0]')
    column "$REPORT" ranks/rank | jq -e "(if $row < 0 then null else .[$row] end) == $2"
}

# In later releases, srun reports a job that it ends itself as cancelled.
failed_by() {
    wait_for_empty_queue
    ended "$(as_admin squeue -h -t FAILED,CANCELLED -S i -o %T | tail -1)" "$1"
}

rank_has() {
    holds "map(select(.rank == $1 and .mpi_s != null))[0] | $2" ranks "$REPORT"
}

@test "a non-zero exit" {
    run ! as_user "${SRUN[@]}" --joulemark "$PROGRAMS/ending" exit 2
    failed_by 2
    rank_has 2 '.exit_code == 5 and .last_call == "MPI_Barrier"'
}

@test "MPI_Abort" {
    run ! as_user "${SRUN[@]}" --joulemark "$PROGRAMS/ending" abort 1
    failed_by 1
    rank_has 1 '.last_call == "MPI_Abort"'
}

@test "a segfault" {
    run ! as_user "${SRUN[@]}" --joulemark "$PROGRAMS/ending" segfault 2
    failed_by 2
    rank_has 2 '.signal == 11'
}

@test "a segfault under mpirun" {
    submit --joulemark -N2 -n3 --wrap "mpirun.openmpi $PROGRAMS/ending segfault 1"
    failed_by 1
}

@test "out of memory" {
    require_root "to limit memory"
    [[ -w /sys/fs/cgroup/memory/memory.limit_in_bytes ]] || skip "needs cgroup v1"
    [[ ${JOULEMARK_CLUSTER_OPTIONS:-} != *--cgroup* ]] ||
        skip "the nodes' cgroup namespaces hide the memory cgroup"
    MEMORY_CGROUP=$(mktemp -d /sys/fs/cgroup/memory/joulemark-test.XXXXXX)
    chmod 755 "$MEMORY_CGROUP"
    chmod 666 "$MEMORY_CGROUP/cgroup.procs"
    echo 100M >"$MEMORY_CGROUP/memory.limit_in_bytes"
    echo 0 >"$MEMORY_CGROUP/memory.swappiness"
    run ! as_user "${SRUN[@]}" --joulemark bash -c \
        '((SLURM_PROCID != 2)) || echo $$ >"$0"; "$@"; exit' \
        "$MEMORY_CGROUP/cgroup.procs" "$PROGRAMS/ending" memory 2
    ended OUT_OF_MEMORY 2
}

@test "scancel of a batch job that hangs" {
    hang_in_batch
    as_user scancel "$JOB"
    ended CANCELLED null
    rank_has 0 '.last_call == "MPI_Allreduce" and .in_call_s > 0'
    rank_has 2 '.last_call == "MPI_Barrier" and .in_call_s == null'
}

@test "scancel of srun" {
    hang_in_srun
    as_user scancel --me
    ended CANCELLED null
}

@test "a time limit" {
    hang_in_batch --time=10
    as_admin scontrol update job="$JOB" endtime=now+2
    ended TIMEOUT null
}

@test "kill -9 of a rank" {
    hang_in_srun
    on_node n2 kill -KILL "$(<ready.2)"
    failed_by 2
    rank_has 2 '.signal == 9'
}

@test "kill -9 of srun" {
    hang_in_srun
    as_admin kill -KILL "$(<srun.pid)"
    ended 'CANCELLED|FAILED'
}

@test "kill -9 of a batch job's collector" {
    hang_in_batch
    collectors_of n2 | as_admin xargs kill -KILL
    as_user scancel "$JOB"
    ended CANCELLED
    holds '.complete == false' show "$REPORT"
}

@test "kill -9 of slurmstepd" {
    hang_in_batch
    rank=$(<ready.2)
    on_node n2 bash -c 'kill -KILL $(ps -o ppid= -p $0)' "$rank"
    # Slurm has lost track of it.
    on_node n2 kill -KILL "$rank"
    as_user scancel "$JOB"
    ended CANCELLED
    holds '.complete == false' show "$REPORT"
}

@test "a restart of slurmd" {
    submit --joulemark -N2 --wrap \
        'srun sh -c "touch \$SLURMD_NODENAME; until [ -e go ]; do sleep 0.05; done"'
    wait_until test -e n2
    cluster restart n2
    touch go
    wait_for_empty_queue
    holds '.complete and .state == "COMPLETED" and .nodes == 2' show "$JOB"
}

@test "a node vanishes, and after its reboot delivers what its spool has left" {
    hang_in_batch
    cluster kill n2
    as_admin scontrol update nodename=n2 state=down reason=vanished
    wait_for_empty_queue
    holds '.state == "NODE_FAIL" and .complete == false' show "joulemark-$JOB.h5"
    compgen -G "$(spool_of n2)/job-$JOB"
    cluster restart n2
    wait_until leaves_nothing_behind
    ended NODE_FAIL
}
