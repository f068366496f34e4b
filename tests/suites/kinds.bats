#!/usr/bin/env bats
# Every kind of job gives one report, with its steps inside.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/archive

setup_file() {
    cluster_start
    build_program rank_sum
}

teardown_file() { cluster_stop; }
setup() { enter_workdir && write_config; }
teardown() { cluster_settle && wait_until leaves_nothing_behind; }

# has_steps JSON [REPORT]: once the job has ended, and the report is whole.
has_steps() {
    local report
    wait_for_empty_queue
    report=${2:-$(the_report)}
    holds "map(.step) == $1" steps "$report"
    holds '.complete and .state == "COMPLETED"' show "$report"
}

has_ranks() {
    holds "map(select(.call == \"MPI_Allreduce\") | .rank) | sort == $1" \
        calls --by-rank "$(the_report)"
}

@test "sbatch: one summary ends the output, wherever the steps were started" {
    submit --joulemark -N2 --wrap "echo first; mkdir sub; cd sub
        srun -N1 -r1 true; srun --mpi=pmix $PROGRAMS/rank_sum >/dev/null"
    has_steps '["batch", 0, 1]'
    has_ranks '[0, 1]'
    [[ $(head -1 out) == first && $(tail -1 out) == "$WORKDIR/joulemark-$JOB.h5" ]]
    [[ $(grep -c '\.h5$' out) == 1 && -z $(ls -A sub) ]]
}

@test "#SBATCH --joulemark, with --export=NONE" {
    printf '%s\n' '#!/bin/bash' '#SBATCH --joulemark' '#SBATCH -N2 --export=NONE' \
        "$(as_admin which srun) --mpi=pmix $PROGRAMS/rank_sum" >job.sh
    submit job.sh
    has_steps '["batch", 0]'
    has_ranks '[0, 1]'
    [[ $(grep -c '\.h5$' out) == 1 ]]
}

@test "salloc: each srun shows the job so far" {
    run -0 as_user salloc --joulemark -N2 bash -c 'srun true; cd /; srun true'
    [[ $(grep -c "^$WORKDIR/joulemark-.*\.h5" <<<"$output") == 2 ]]
    has_steps '[0, 1]'
}

@test "the flag on inner sruns only" {
    as_user mkdir elsewhere
    submit -N2 --chdir=elsewhere --wrap 'cd ..; srun --joulemark true; srun true
        srun -N1 -r1 --joulemark true'
    wait_for_empty_queue
    has_steps '[0, 2]' "elsewhere/joulemark-$JOB.h5"
    [[ $(grep -c '\.h5$' elsewhere/out) == 2 ]]
}

@test "inner sruns with output paths of their own" {
    submit -N2 --wrap 'mkdir sub; cd sub; srun --joulemark-output=a.h5 true
        srun --joulemark-output=b.h5 true'
    has_steps '[0]' sub/a.h5
    has_steps '[0, 1]' sub/b.h5
    [[ $(find . -name '*.h5' | wc -l) == 2 ]]
}

@test "a step's own output path and level leave the job's report whole" {
    submit --joulemark-output=job.h5 -N2 --wrap \
        'srun -N1 -r1 --joulemark=off --joulemark-output=step.h5 true; srun true'
    has_steps '["batch", 0, 1]' job.h5
    holds 'map(.step) == [0]' steps step.h5
}

@test "mpirun in a batch script: one world across two steps" {
    submit --joulemark -N2 -n4 --ntasks-per-node=2 \
        --wrap "mpirun.openmpi $PROGRAMS/rank_sum"
    has_steps '["batch", 0]'
    has_ranks '[0, 1, 2, 3]'
    holds '(map(.world) | unique | length) == 1
        and (map(.node) | unique) == ["n1", "n2"]' ranks "$(the_report)"
}

@test "overlapping steps" {
    meet='touch $0; until [ -e $1 ]; do sleep 0.05; done'
    submit --joulemark -N2 --wrap "srun --overlap sh -c '$meet' a b &
        srun --overlap sh -c '$meet' b a; wait"
    has_steps '["batch", 0, 1]'
}

@test "an array has a report for each element" {
    submit --joulemark-output=%A_%a.h5 --array=3,7 --wrap 'srun true'
    for index in 3 7; do
        has_steps '["batch", 0]' "${JOB}_$index.h5"
        holds ".array_job_id == $JOB and .array_task_id == $index" \
            show "${JOB}_$index.h5"
    done
}

@test "a node that runs no step leaves the report whole, and under its name" {
    # A cluster of its own.
    # shellcheck disable=SC2034
    local CLUSTER_DIR CLUSTER_CONFIG
    cluster_start --conf PrologFlags=Alloc
    submit --joulemark-output=%x-%a.h5 -J 'a|b' --array=4 -N2 --wrap true
    has_steps '["batch"]' 'a|b-4.h5'
    wait_until leaves_nothing_behind
    cluster_stop
    [[ $(echo ./*.h5) == './a|b-4.h5' ]]
}

@test "a heterogeneous job has one report and one world" {
    # In Slurm 22.05, such an srun can hang in its PMIx plugin after the step.
    cat >job.sh <<'SCRIPT'
#!/bin/sh
srun --mpi=pmix "$1" : "$1" >sums &
until [ "$(wc -l <sums)" = 3 ] && ! squeue -h -s -o %i | grep -q '\.0$'; do
    sleep 0.1
done
kill -KILL $! || true
SCRIPT
    submit --joulemark -n1 -w n1 : -n2 -w n2 job.sh "$PROGRAMS/rank_sum"
    has_steps '["batch", 0]'
    has_ranks '[0, 1, 2]'
    holds ".job_id == $JOB and .nodes == 2" show "$(the_report)"
}

@test "a requeued job's attempts each keep their report" {
    submit --joulemark --requeue -N2 --wrap \
        '[ "$SLURM_RESTART_COUNT" ] || srun sh -c "touch \$SLURMD_NODENAME; sleep 300"'
    wait_until test -e n1 -a -e n2
    as_admin scontrol requeue "$JOB"
    # Slurm would wait for the first attempt's credential to expire.
    wait_until as_admin sh -c '! squeue -h -t COMPLETING | grep .'
    # One from the second in which that was revoked would be refused too.
    sleep 1.1
    as_admin scontrol update job="$JOB" starttime=now || job_is COMPLETED
    has_steps '["batch"]' "joulemark-$JOB-r1.h5"
    holds '.state == "REQUEUED" and .steps == 2' show "joulemark-$JOB.h5"
    holds '.restart_count == 1' show "$JOB"
}

@test "suspend and resume; show finds a running job from any directory" {
    submit --joulemark -N2 --wrap \
        'srun sh -c "touch started; until [ -e go ]; do sleep 0.05; done"'
    wait_until test -e started
    as_admin scontrol suspend "$JOB"
    wait_until job_is SUSPENDED
    as_user env --chdir=/ "$JOULEMARK_PREFIX/bin/joulemark" show --json "$JOB" |
        jq -e '.state == "RUNNING" and .complete == false and .nodes == 2'
    as_admin scontrol resume "$JOB"
    touch go
    has_steps '["batch", 0]'
}

@test "a default in capitals and UTF-16 is still heeded" {
    write_config "DEFAULT = Energy"
    iconv -t UTF-16 -o "$CLUSTER_CONFIG" <<<"$(<"$CLUSTER_CONFIG")"
    as_user srun true
    wait_for_empty_queue
    holds .complete show "$(the_report)"
}

@test "the site's default covers jobs without the flag" {
    write_config "default = on"
    as_user srun --mpi=pmix -N2 "$PROGRAMS/rank_sum"
    has_steps '[0]'
    has_ranks '[0, 1]'
    rm ./*.h5
    write_config "default = energy"
    submit -N2 --wrap 'srun sh -c "echo \"[$LD_PRELOAD]\""'
    has_steps '["batch", 0]'
    [[ $(head -2 out) == $'[]\n[]' ]]
}

lists_one_job() {
    holds 'length == 1' acct
}

@test "off frees the counters and gives no file, and the site's accounting goes on" {
    make_archive "$BATS_TEST_TMPDIR/archive"
    write_config "default = on" "[site]" "archive = $ARCHIVE" "archive_user = $OWNER_ID"
    run -0 as_user srun --quiet --joulemark=off -N2 sh -c 'printf %s "$LD_PRELOAD"'
    [[ -z $output ]]
    wait_until lists_one_job
    [[ -z $(ls -A) ]]
    column "$(find "$ARCHIVE" -name '*.h5')" events/name | jq -e '. - ["cpu_time"] == []'
    submit --joulemark --wrap 'srun --joulemark=off sh -c "echo [\$LD_PRELOAD]"'
    wait_for_empty_queue
    [[ $(head -1 out) == '[]' ]]
}

@test "past the spool's limit, steps are kept without their tasks" {
    write_config "spool_limit = 4K"
    submit --joulemark --wrap 'for i in 1 2 3 4 5 6; do srun true; done'
    has_steps '["batch", 0, 1, 2, 3, 4, 5]'
    holds 'length < 7' ranks "$(the_report)"
    column "$(the_report)" notes/remedy | grep spool_limit
}
