#!/usr/bin/env bats
# Many jobs, with parts of them killed at random. It takes some minutes, so it
# is run by name: scripts/check tests/soak/soak.bats
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report

setup_file() { cluster_start; }
teardown_file() { cluster_stop; }
setup() { enter_workdir && write_config; }
teardown() { cluster_settle; }

JOB_COUNT=${SOAK_JOBS:-200}
JOBS_AT_ONCE=4
VICTIMS=(nobody job task srun slurmstepd collector)

# Each task leaves its pid, and slurmstepd's, in the job's directory.
TASK='echo $SLURM_JOB_ID $$ $PPID >$SLURMD_NODENAME.new
    mv $SLURMD_NODENAME.new $SLURMD_NODENAME; exec sleep 0.7 >/dev/null 2>&1'

strike() {
    local job task stepd
    read -r job task stepd <"$2"
    case $1 in
    job) as_user scancel "$job" ;;
    task) as_admin kill -KILL "$task" ;;
    srun) as_admin kill -KILL "$(<srun)" ;;
    # Slurm would wait for that step for good.
    slurmstepd) as_admin kill -KILL "$stepd" && sleep 0.3 && as_user scancel "$job" ;;
    collector) collectors_of "$2" "$job" | as_admin xargs -r kill -KILL ;;
    esac
}

# live NUMBER: one job, whose fate follows from its number.
live() {
    local victim node delay_s script='echo $$ >srun; exec srun "$@"'
    RANDOM=$1
    victim=${VICTIMS[RANDOM % ${#VICTIMS[@]}]}
    node=n$((RANDOM % 2 + 1))
    delay_s=0.$((RANDOM % 10))
    as_user mkdir "$1"
    cd "$1" || return
    echo "$victim on $node after $delay_s s" >fate
    if ((RANDOM % 2)); then
        as_user sh -c "$script" - --joulemark -N2 sh -c "$TASK" >out 2>&1 &
    else
        printf '#!/bin/sh\n%s\n' "$script" >job.sh
        submit --joulemark --no-requeue -N2 job.sh sh -c "$TASK"
    fi
    wait_until test -e n1 -a -e n2
    sleep "$delay_s"
    # Its victim may have ended by now.
    strike "$victim" "$node" 2>/dev/null || true
}

@test "no report is lost, and nothing leaks" {
    lanes=()
    for ((lane = 0; lane < JOBS_AT_ONCE; lane++)); do
        for ((number = lane; number < JOB_COUNT; number += JOBS_AT_ONCE)); do
            (live "$number")
        done 3>&- &
        lanes+=($!)
    done
    for lane in "${lanes[@]}"; do wait "$lane"; done
    wait_for_empty_queue
    # A job's end retries what a collector that was killed in its epilog left.
    as_user srun -N2 true
    wait_until leaves_nothing_behind
    for ((number = 0; number < JOB_COUNT; number++)); do
        echo "job $number: $(<"$number/fate")"
        holds 'map(.node) == ["n1", "n2"]' nodes "$(the_report "$number")"
    done
}
