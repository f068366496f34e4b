#!/usr/bin/env bats
# Job ids, requests, and the commands that set runs against each other.
# shellcheck disable=SC2016,SC2154 # the filters are jq's; `run` sets stderr

load ../lib/helpers
load ../lib/report
load ../lib/archive

setup_file() { build_program planted && cluster_start --gpus 2; }
teardown_file() { cluster_stop; }
teardown() { cluster_settle; }

setup() {
    enter_workdir
    make_archive "$BATS_TEST_TMPDIR/archive"
    printf '[findings]\nmin_run = 0s\n' >>"$JOULEMARK_CONF"
    if is_root; then
        write_config "[site]" "archive = $ARCHIVE" "archive_user = $OWNER_ID" \
            "[findings]" "min_run = 0s"
    else
        write_config "[site]" "archive = $ARCHIVE" "[findings]" "min_run = 0s"
    fi
}

is_archived() {
    [[ $(joulemark acct -j "$JOB" --json | jq length) == "${1:-1}" ]]
}

# run_job OPTION...: a batch job, until it is in the archive.
run_job() {
    submit --joulemark "$@"
    wait_for_empty_queue
    wait_until is_archived
}

@test "an array's elements go by the ids that sacct prints" {
    submit --joulemark --array=1-3 --wrap 'exit $((SLURM_ARRAY_TASK_ID == 2))'
    wait_for_empty_queue
    wait_until is_archived 3
    mkdir elsewhere
    for directory in . elsewhere; do
        cd "$directory"
        holds '[.state, .array_task_id] == ["FAILED", 2]' show "${JOB}_2"
        holds '.array_task_id == 3' show " ${JOB}_3.batch"
        run -0 joulemark show "$JOB"
        [[ ${#lines[@]} == 5 && ${lines[3]} == "${JOB}_2 "*FAILED* ]]
        refuses 1 "job ${JOB}_4 has no report" ranks "${JOB}_4"
    done
}

@test "a running element is found through Slurm" {
    submit --joulemark --array=7 --wrap 'touch up; sleep 100'
    wait_until test -e up
    as_user joulemark show "${JOB}_7" --json | jq -e '.array_task_id == 7'
}

@test "a component or a step stands for its job" {
    run_job --wrap true
    holds ".job_id == $JOB" show "$JOB+1"
    holds ".job_id == $JOB" show "$JOB.0"
}

@test "a request is set against the use, here and in the site's report" {
    run_job -n2 --time=2:00:00 --mem=3G --gpus=2 --wrap 'sleep 2'
    holds '[.time_limit_s, .memory_request_bytes, .cpu_request, .gpu_request]
        == [7200, 3221225472, 2, 2]' show "$JOB"
    holds 'any(.rule == "oversized_request"
        and (.action | test("--time=00:0[2-9]:00 --mem=192M$")))' findings "$JOB"
    run -0 joulemark show "$JOB"
    grep -E '^Requested  2h00m .* 3.00 GiB a node .* 2 CPUs' <<<"$output"
    grep -E '^Next run   #SBATCH --time=00:0[2-9]:00 --mem=192M$' <<<"$output"
    joulemark site --json | jq -e '.oversized | length == 1 and .[0].memory_used < 0.01'
}

@test "a job with whole nodes hears nothing of memory" {
    for whole in --exclusive --ntasks=4; do
        run_job -N1 "$whole" --mem=3G --wrap 'sleep 1'
        holds '.memory_request_bytes == null and .advised_memory_bytes == null
            and .time_limit_s == null and .advised_time_s > 0' show "$JOB"
    done
}

@test "the advice covers the longest comparable earlier run" {
    file_job 9001 alice --command solver --delay 0
    file_job 9002 alice --command solver --delay 1000
    file_job 9003 alice --command other --delay 2000
    file_job 9004 bob --command solver --delay 3000
    file_job 9005 alice --command solver --delay 4000
    joulemark show 9005 | grep '^Next run .* # by your last 3 runs$'
    refuses 1 "no report of a run of other" diff 9003
}

@test "diff with one job names what grew, and what differed" {
    cp "$PROGRAMS/planted" solver
    for _ in 1 2 3; do
        run_job -n2 -w n1 --wrap "srun --mpi=pmix ./solver none 0 1 20"
    done
    touch -d yesterday solver
    # Long enough to stand out on a busy machine.
    run_job -n2 -w n2 --wrap "srun --mpi=pmix ./solver sleep 1 200 20"
    run -0 joulemark diff "$JOB"
    fits_80_columns <<<"$output"
    [[ $output == *"the median of 3 earlier runs"* && $output == *"nodes: n1 -> n2"* ]]
    [[ $output == *"a rank in MPI_Allreduce"* && $output == *"in phase solve/work"* ]]
    [[ $output == *"program's build: "* && $output != *"MPI library"* ]]
}
