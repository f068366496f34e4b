#!/usr/bin/env bats
# Healthy jobs in which all ranks but one wait for almost half of the hang's time.
# It is run by name: scripts/check tests/soak/serial.bats

load ../lib/helpers
load ../lib/report

JOB_COUNT=20
HANG_S=6

setup_file() { cluster_start && build_program hot_spots; }
teardown_file() { cluster_stop; }
setup() { enter_workdir; }
teardown() { cluster_settle; }

@test "no job with long serial stretches is ended" {
    for ((job = 0; job < JOB_COUNT; job++)); do
        submit --joulemark-hang=$HANG_S -N2 -n$((2 + job % 2)) \
            --wrap "srun --mpi=pmix $PROGRAMS/hot_spots serial 2.$((5 + job % 5))"
    done
    WAIT_LIMIT_S=400 wait_for_empty_queue
    reports=(joulemark-*.h5)
    ((${#reports[@]} == JOB_COUNT))
    for report in "${reports[@]}"; do
        holds '.state == "COMPLETED" and .complete' show "$report"
        holds 'all(.rule != "hang")' findings "$report"
    done
}
