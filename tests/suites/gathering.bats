#!/usr/bin/env bats
# Three nodes bring their parts together over Slurm's messages.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/archive
load ../lib/node

setup_file() {
    require_root "to change what single nodes see"
    cluster_start --nodes 3 --conf MessageTimeout=4
    capture_syslog n1
    capture_syslog n2
}

teardown_file() { cluster_stop; }
setup() { enter_workdir && write_config; }

teardown() {
    touch go
    cluster_settle && wait_until leaves_nothing_behind && restore_nodes
}

UNTIL_GO='touch $SLURMD_NODENAME; until [ -e go ]; do sleep 0.05; done'

start_waiting_job() {
    submit --joulemark --no-requeue -N3 --wrap "srun sh -c '$UNTIL_GO'"
    wait_until test -e n1 -a -e n2 -a -e n3
}

# summary_agrees STATE WORDS: the one summary in `out` is that of the final report.
summary_agrees() {
    wait_for_empty_queue
    wait_until grep -q '\.h5$' out
    cat out
    holds ".complete and .nodes == 3 and .state == \"$1\"" show "$(the_report)"
    [[ $(grep -c '^Joulemark ' out) == 1 ]]
    grep "^Joulemark  job $JOB $2" out
    run ! grep incomplete out
}

@test "after scancel, the summary agrees with the final report" {
    # The step ends a second after the script, which exits as if all were well.
    submit --joulemark -N3 --wrap "trap 'exit 0' TERM
        srun sh -c 'trap \"sleep 1; exit\" TERM; $UNTIL_GO' & wait"
    wait_until test -e n1 -a -e n2 -a -e n3
    as_user scancel "$JOB"
    summary_agrees CANCELLED cancelled
}

@test "after a time limit, srun's summary agrees with the final report" {
    as_user srun --joulemark -N3 --time=10 sh -c "$UNTIL_GO" >out 2>&1 3>&- &
    wait_until test -e n1 -a -e n2 -a -e n3
    JOB=$(as_user squeue -h -o %i)
    as_admin scontrol update job="$JOB" endtime=now+1
    wait $! || true
    summary_agrees TIMEOUT 'hit its time limit'
}

@test "the commands read a running job as it is now, for its user and root alone" {
    start_waiting_job
    for reader in as_user as_admin; do
        "$reader" env --chdir=/ joulemark nodes --json "$JOB" |
            jq -e 'map(.node) == ["n1", "n2", "n3"]'
    done
    before=$(as_user joulemark show --json "$JOB" | jq .elapsed_s)
    has_aged() { as_user joulemark show --json "$JOB" | jq -e ".elapsed_s > $before"; }
    wait_until has_aged
    as_user joulemark merge -o now.h5 "$JOB"
    holds '.state == "RUNNING" and .steps == 2' show now.h5
    run -1 as_other_user joulemark show "$JOB"
    [[ $(as_user squeue -h -s -j "$JOB" | wc -l) == 2 ]]
}

controller_questions() {
    as_admin sdiag | awk '/REQUEST_JOB_INFO_SINGLE/ { sub(/.*count:/, ""); print $1; exit }'
}

@test "a batch job asks the controller once, whatever its nodes and steps" {
    as_admin sdiag --reset
    submit --joulemark-output=%x.h5 -N3 --wrap 'for i in 1 2 3; do srun true; done'
    wait_for_empty_queue
    holds '.complete and .steps == 4' show wrap.h5
    # A loaded machine can delay the epilog so much that it asks again.
    (($(controller_questions) <= 2))
    (($(controller_questions) >= 1))
}

@test "under salloc, srun stops waiting for summaries once there have been many" {
    run -0 as_user salloc --joulemark bash -c 'for i in {1..22}; do srun true; done'
    [[ $(grep -c '\.h5$' <<<"$output") == 20 ]]
    [[ $(grep -c 'for the next, run: joulemark show' <<<"$output") == 2 ]]
    wait_for_empty_queue
    holds '.complete and .steps == 22' show "$(the_report)"
}

# shift_clock NODE: its collectors' clock is off by the seconds in the file shift_s.
shift_clock() {
    cc -D_GNU_SOURCE -shared -fPIC -o clock.so "$TESTS_DIR/programs/shifted_clock.c"
    wrap_program "$1" joulemark-collect \
        "SHIFT_FILE=$PWD/shift_s LD_PRELOAD=$PWD/clock.so exec \$REAL"
}

@test "a node's clock that is an hour off, or is set, changes no duration" {
    build_program rank_sum
    shift_clock n2
    echo 3600 >shift_s
    chmod 666 shift_s
    submit -N3 --wrap "srun --joulemark --mpi=pmix $PROGRAMS/rank_sum
        echo 7200 >shift_s; srun --joulemark --mpi=pmix $PROGRAMS/rank_sum"
    wait_for_empty_queue
    holds '.complete and .elapsed_s < 600' show "$(the_report)"
    holds 'length == 2 and all(.elapsed_s < 600)' steps "$(the_report)"
    holds 'length == 6 and all(.mpi_s < 600)' ranks "$(the_report)"
}

@test "a merge that the site's epilog kills is done again, and the log says so" {
    chmod 777 .
    wrap_program n1 joulemark-merge \
        "mkdir $PWD/killed 2>/dev/null && kill -KILL 0; exec \$REAL \"\$@\""
    submit --joulemark -N3 --wrap 'srun true'
    summary_agrees COMPLETED completed
    [[ -d killed ]]
    logged n1 "job $JOB: .*trying again"
}

# send_as USER_COMMAND TYPE [BYTES]: send n1 a message that claims to be from n2.
send_as() {
    { printf '%s\0' "$JOB:n1" version=1 "type=$2" "report_id=$JOB" \
        "uid=${USER_IDS[alice]}" "sender_job_id=$JOB" sender=n2 '' &&
        head -c "${3:-0}" /dev/zero; } |
        "$1" "$LIBEXEC/joulemark-slurm" send first 0
}

@test "another user's, a forged, an oversized and a replayed message change nothing" {
    local parts=4 release=6
    write_config "spool_limit = 1M"
    start_waiting_job
    run -1 send_as as_other_user "$parts"
    [[ $output == *"Permission denied"* ]]
    send_as as_user "$parts"
    wait_until logged n1 "job $JOB: refused a message from the job's user: only root"
    send_as as_admin "$parts" 100
    wait_until logged n1 "job $JOB: refused a message from root: .* malformed"
    send_as as_admin "$parts" 20000000 || true
    wait_until logged n1 "job $JOB: refused a message of 2000.... bytes"
    send_as as_admin "$release"
    touch go
    summary_agrees COMPLETED completed
}

@test "parts wait while a node cannot send, and then get into the report" {
    wrap_program n3 joulemark-slurm "[ -e $PWD/works ] && exec \$REAL \"\$@\"; exit 1"
    start_waiting_job
    # It cannot answer either, so the gatherer would wait for minutes.
    on_node n3 sh -c 'mv /run/joulemark/n3 /run/joulemark/away'
    as_user scancel "$JOB"
    wait_for_empty_queue
    holds '.complete == false' show "$(the_report)"
    on_node n3 sh -c 'mv /run/joulemark/away /run/joulemark/n3'
    touch works
    wait_until leaves_nothing_behind
    holds '.complete and .state == "CANCELLED"' show "$(the_report)"
}

@test "a node that misses its release spoils neither the report nor the bill" {
    make_archive "$BATS_TEST_TMPDIR/archive"
    write_config "[site]" "archive = $ARCHIVE" "archive_user = $OWNER_ID"
    # The messenger on n1 loses each release.
    wrap_program n1 joulemark-slurm '[ "$1" = send ] || exec $REAL "$@"
        cat >"$REAL.$$"; grep -qaxz type=6 "$REAL.$$" || exec $REAL "$@" <"$REAL.$$"'
    submit --joulemark -N2 --wrap "srun sh -c '$UNTIL_GO'"
    wait_until compgen -G "$(spool_of n2)/job-$JOB/held-n1*"
    touch go
    wait_until logged n2 "job $JOB: its report lacks the end of some node"
    holds '.complete and .nodes == 2' show "$(the_report)"
    holds 'map(.complete) == [true]' acct -j "$JOB"
    # n2 would wait for n1 for 30 days.
    # shellcheck disable=SC2046
    on_node n2 kill -KILL $(collectors_of n2)
    rm -rf "$(spool_of n2)"/job-* ./*.parts
}

@test "what release 0.1.0 left in the spool reaches the archive" {
    make_archive "$BATS_TEST_TMPDIR/archive"
    write_config "[site]" "archive = $ARCHIVE" "archive_user = $OWNER_ID"
    local left
    left=$(spool_of n1)/job-1.1.1
    mkdir -p "${left%/*}"
    cp -r "$TESTS_DIR/data/spool-1" "$left"
    # Data that has waited for 30 days is dropped, so the job must have just ended.
    /usr/bin/python3 -c 'import struct, sys, time
with open(sys.argv[1], "r+b") as job:
    job.seek(18272)
    job.write(struct.pack("d", time.time()))' "$left/job"
    as_user srun -w n1 true
    wait_until test ! -e "$left"
    holds 'map([.job_name, .user, .state, (.energy_j | round)])
        == [["sample", "alice", "COMPLETED", 366]]' acct -j 1
    logged n1 'job 1: trying again to deliver'
}

@test "the loss of the first node loses no other's data, and its own comes later" {
    make_archive "$BATS_TEST_TMPDIR/archive"
    write_config "[site]" "archive = $ARCHIVE" "archive_user = $OWNER_ID"
    start_waiting_job
    wait_until compgen -G "$(spool_of n2)/job-$JOB/held-n1*"
    cluster kill n1
    as_admin scontrol update nodename=n1 state=down reason=vanished
    wait_until test -e "joulemark-$JOB.h5"
    holds '.state == "NODE_FAIL"' show "$(the_report)"
    holds 'map([.node, .complete]) == [["n1", false], ["n2", true], ["n3", true]]' \
        nodes "$(the_report)"
    wait_until lists "$JOB"
    rm "$(the_report)"
    cluster restart n1
    wait_until leaves_nothing_behind
    holds 'map(.node) == ["n1", "n2", "n3"]' nodes "$(the_report)"
    holds 'map([.nodes, .state]) == [[3, "NODE_FAIL"]]' acct -j "$JOB"
}
