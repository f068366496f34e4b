#!/usr/bin/env bats
# Samples, stacks and --joulemark-hang under Slurm, on two nodes.

load ../lib/helpers
load ../lib/report

SRUN=(srun --joulemark --mpi=pmix -N2 -n4)

setup_file() { cluster_start && build_program hot_spots -g; }
teardown_file() { cluster_stop; }
setup() { enter_workdir; }
teardown() { cluster_settle; }

@test "each of a node's tasks gets its own samples, and the first report has their names" {
    run -0 as_user "${SRUN[@]}" "$PROGRAMS/hot_spots" functions
    [[ $output =~ Functions\ +.*heavy ]]
    holds 'map(select(.function == "heavy")) | group_by(.rank) | map(map(.time_s) | add) |
        length == 4 and .[1] > 2 * .[0] and .[1] > 2 * .[3]' functions --by-rank "$(the_report)"
}

@test "the kernel's time for MPI's sockets is not the program's work" {
    require_root "for samples of the kernel"
    as_user srun --joulemark --mpi=pmix -N2 "$PROGRAMS/hot_spots" functions
    holds 'map(select(.object == "[kernel]" and .rank == 0)) |
        (map(.work_s) | add) < 0.1 + 0.25 * (map(.time_s) | add)' functions --by-rank "$(the_report)"
}

@test "the nodes agree on a hang, end it, and say what that saved" {
    run ! as_user "${SRUN[@]}" --time=60 --joulemark-hang=4 "$PROGRAMS/hot_spots" deadlock
    wait_for_empty_queue
    holds '.[0] | .rule == "hang" and .rank == 1 and
        (.message | test("hot_spots.c:[0-9]+.*saved [0-9.]+ core-hours"))' findings "$(the_report)"
    run -0 joulemark stacks "$(the_report)"
    [[ $output == *"Step 0, rank 1, while MPI made no progress:"* ]]
    holds 'map(select(.function == "main").rank) | unique == [0, 2, 3] or unique == [0, 1, 2, 3]' \
        stacks "$(the_report)"
}

@test "a node that waits while the other communicates ends nothing" {
    as_user "${SRUN[@]}" --joulemark-hang=3 "$PROGRAMS/hot_spots" half
}

shows_hang() {
    as_user joulemark show "$1" | tr -s ' \n' ' ' | grep 'hang: .*hot_spots.c'
}

@test "without the flag, a hung job runs on, and show says where it is" {
    job=$(as_user sbatch --parsable --joulemark -N2 -n4 \
        --wrap "srun --mpi=pmix $PROGRAMS/hot_spots deadlock")
    wait_until shows_hang "$job"
    [[ $(as_admin squeue --noheader --format=%T) == RUNNING ]]
}

@test "a suspended job does not hang" {
    as_user "${SRUN[@]}" --joulemark-hang=3 "$PROGRAMS/hot_spots" half >started &
    wait_until test -s started
    job=$(as_admin squeue --noheader --format=%A)
    as_admin scontrol suspend "$job"
    sleep 8
    as_admin scontrol resume "$job"
    wait $!
}
