#!/usr/bin/env bats
# Who counts as a rank, what was not seen, and how much memory a job needs.
# shellcheck disable=SC2016 # the filters are jq's

load ../lib/helpers
load ../lib/report

MPIRUN=(mpirun.openmpi --oversubscribe --bind-to none)
MIB=$((1 << 20))

setup_file() { build_program misleading -pthread && cluster_start; }
teardown_file() { cluster_stop; }
setup() { enter_workdir; write_config; }
teardown() { cluster_settle; }

profile() {
    as_user joulemark run -o r.h5 -- "$@"
}

# shows FILTER COMMAND: the filter is true of $JOB, which may be running.
shows() {
    [[ $(as_user joulemark "$2" "$JOB" --json | jq "$1") == true ]]
}

# hold_until FILTER COMMAND KIND: let the program go on until the filter holds.
hold_until() {
    submit --joulemark --wrap "${MPIRUN[*]} -np 1 $PROGRAMS/misleading $3"
    wait_until shows "$1" "$2"
    touch release
    wait_for_empty_queue
}

@test "a batch script that waits for its step does not compute" {
    submit --joulemark -n2 --wrap "sleep 1; srun --mpi=pmix $PROGRAMS/misleading barrier"
    wait_for_empty_queue
    holds 'map(select(.step == "batch").compute_s) == [null]' ranks "$JOB"
    ranks_s=$(joulemark ranks "$JOB" --json | jq 'map(.compute_s) | add')
    holds "(.compute_s - $ranks_s | fabs) < 1e-6" show "$JOB"
}

@test "mpirun on two nodes is two ranks of the program" {
    submit --joulemark -N2 --ntasks-per-node=1 \
        --wrap "mpirun.openmpi env $PROGRAMS/misleading barrier"
    wait_for_empty_queue
    holds '[.ranks, .application] == [2, "misleading"] and .parallel_efficiency != null' show "$JOB"
    joulemark show "$JOB" | grep -E '^Joulemark .*\(misleading\)$'
}

@test "an interpreter's program is its script" {
    printf 'from mpi4py import MPI\nMPI.COMM_WORLD.Barrier()\n' >model.py
    profile env /usr/bin/python3 -u model.py
    holds '.application == "model.py"' show r.h5
    column r.h5 steps/mpi_library | grep libmpi.so
}

@test "an MPI library that is loaded after most of the work is named" {
    printf '%s\n' 'import time' 'while time.process_time() < 1: pass' 'time.sleep(4)' \
        'from mpi4py import MPI' 'time.sleep(1)' >model.py
    as_user joulemark run -o r.h5 --interval=0.1 -- /usr/bin/python3 model.py
    column r.h5 steps/mpi_library | grep libmpi.so
}

@test "two steps with one PMI_JOBID are two worlds" {
    step="srun --mpi=pmi2 -n1 env PMI_JOBID=7 ./ring"
    mpicc.mpich -D_GNU_SOURCE -pthread -o ring "$TESTS_DIR/programs/misleading.c"
    submit --joulemark --wrap "$step barrier; $step barrier"
    wait_for_empty_queue
    [[ $(column "$(the_report)" worlds/rank_count) == "[1, 1]" ]]
}

@test "a helper thread's wait in MPI is not the rank's, but a worker's is" {
    profile "${MPIRUN[@]}" -np 1 "$PROGRAMS/misleading" helper
    holds '.[0].compute_s > 2.5' ranks r.h5
    holds 'any(.call == "MPI_Recv" and .time_s > 2)' calls r.h5
    profile "${MPIRUN[@]}" -np 1 "$PROGRAMS/misleading" worker
    holds '.[0] | .mpi_s - .mpi_setup_s > 2' ranks r.h5
}

@test "a rank without the library leaves a note, and no efficiency" {
    app=("$PROGRAMS/misleading" barrier)
    profile "${MPIRUN[@]}" -np 1 "${app[@]}" : -np 1 env -u LD_PRELOAD "${app[@]}"
    holds '.ranks == 2 and .parallel_efficiency == null' show r.h5
    column r.h5 notes/cause | grep 'the MPI calls of 1 of 2 ranks are missing'
    run -0 joulemark show r.h5
    [[ $output == *"Not seen"* && $output != *"% compute"* ]]
}

@test "ranks that show no call between their start and end get no efficiency" {
    profile "${MPIRUN[@]}" -np 2 "$PROGRAMS/misleading" silent
    holds '.parallel_efficiency == null' show r.h5
    column r.h5 notes/cause | grep 'no call was seen'
}

@test "MPI that goes around the library is noted, and is not compute" {
    hold_until 'length == 1 and .[0].compute_s == null' ranks dlsym
    column "$(the_report)" notes/cause | grep 'went around'
    holds '.compute_s == null' show "$JOB"
}

@test "forked workers share their memory" {
    hold_until ".peak_rss_bytes > 200 * $MIB and .elapsed_s > 3" show forks
    holds "all(.peak_rss_bytes, .memory_peak_bytes; . > 190 * $MIB and . < 240 * $MIB)" show "$JOB"
}

@test "the children of any thread count" {
    hold_until ".peak_rss_bytes > 400 * $MIB" show thread-forks
    holds ".memory_peak_bytes | . > 390 * $MIB and . < 440 * $MIB" show "$JOB"
}

@test "ranks that were killed can be starved of a CPU" {
    cpu=$(taskset -cp $$ | grep -oE '[0-9]+$')
    printf '[findings]\nmin_run = 1s\n' >site.conf
    # The scheduler can divide a CPU by sessions, and this test's is busy.
    setsid taskset -c "$cpu" timeout 60 sh -c 'while :; do :; done' 3>&- &
    submit --joulemark --wrap "srun --mpi=pmix taskset -c $cpu $PROGRAMS/misleading endless"
    wait_until shows 'any(.step == 0 and .elapsed_s > 3 and .cpu_wait_s > 0.35 * .elapsed_s)' ranks
    as_user scancel "$JOB"
    kill $!
    wait_for_empty_queue
    JOULEMARK_CONF=site.conf holds 'map(.rule) == ["cpu_starved"]' findings "$JOB"
    holds 'map(.state) == ["CANCELLED", "CANCELLED"]' steps "$JOB"
}

@test "a short run without findings says that it was too short" {
    profile true
    joulemark show r.h5 | grep '^Findings  *none, but the run was too short'
    joulemark findings r.h5 2>&1 | grep 'too short'
}
