#!/usr/bin/env bats
# What cannot be delivered waits in the spool, and what has waited too long goes.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/archive
load ../lib/node

setup_file() { cluster_start --nodes 1; }
teardown_file() { cluster_stop; }

setup() {
    enter_workdir && write_config
    SPOOL=$(spool_of n1)
}

teardown() {
    restore_nodes
    cluster_settle
}

has_no_collector() {
    [[ -z $(collectors_of n1) ]]
}

run_to_its_end() {
    submit "$@" --wrap true
    wait_for_empty_queue
    wait_until has_no_collector
}

# break_program NAME: on the node alone, until the test ends.
break_program() {
    require_root "to hide an installed program"
    BROKEN=$LIBEXEC/$1
    mount_on n1 "$BROKEN" --bind /dev/null
}

@test "a job waits for an archive that is not mounted, until a later job's end" {
    make_archive "$BATS_TEST_TMPDIR/archive"
    write_config "[site]" "archive = $ARCHIVE"
    if is_root; then echo "archive_user = $OWNER_ID" >>"$CLUSTER_CONFIG"; fi
    mv "$ARCHIVE" "$ARCHIVE.away"
    run_to_its_end --joulemark
    waiting=$JOB
    holds .complete show "$(the_report)"
    grep -F "cannot write in the archive $ARCHIVE" "$CLUSTER_DIR"/log/n1.*
    [[ ! -e $ARCHIVE ]]
    compgen -G "$SPOOL/job-$waiting.*"

    mv "$ARCHIVE.away" "$ARCHIVE"
    run_to_its_end
    wait_until lists "$waiting"
    wait_until leaves_nothing_behind
}

@test "a job waits for an archive_user whom the node knows, and root never stands in" {
    require_root "for a second user"
    OWNER_ID=${USER_IDS[bob]} make_archive "$BATS_TEST_TMPDIR/archive"
    write_config "[site]" "archive = $ARCHIVE" "archive_user = bobb"
    run_to_its_end --joulemark
    waiting=$JOB
    grep -F 'cannot become the archive_user "bobb"' "$CLUSTER_DIR"/log/n1.*
    [[ -z $(ls -A "$ARCHIVE/.incoming") ]]

    write_config "[site]" "archive = $ARCHIVE" "archive_user = bob"
    run_to_its_end
    wait_until lists "$waiting"
    [[ $(stat -c %u "$(reports_of "$waiting")") == "${USER_IDS[bob]}" ]]
    wait_until leaves_nothing_behind
}

@test "after 30 days, kept parts and unreadable jobs go, and no link is followed" {
    mkdir -p precious/directory "$SPOOL"/{kept-{1,2}/joulemark-7.parts,job-900{1,2}}
    touch precious/file precious/directory/file "$SPOOL"/kept-{1,2}/joulemark-7.parts/n1.part
    ln -s "$PWD/precious" "$SPOOL/kept-1/link"
    ln -s "$PWD/precious" "$SPOOL/kept-1/joulemark-7.parts/link"
    touch -d '31 days ago' "$SPOOL"/{kept-1,job-9001}
    touch -d '29 days ago' "$SPOOL"/{kept-2,job-9002}
    run_to_its_end
    wait_until test ! -e "$SPOOL/kept-1" -a ! -e "$SPOOL/job-9001"
    [[ -e $SPOOL/kept-2/joulemark-7.parts/n1.part && -d $SPOOL/job-9002 ]]
    [[ -e precious/file && -e precious/directory/file ]]
    rm -r "$SPOOL"/{kept-2,job-9002}
}

@test "a collector that is told to end saves what it has, for the next one" {
    submit --joulemark --wrap 'srun true; touch begun; until [ -e go ]; do sleep 0.05; done'
    wait_until test -e begun
    # The oldest is the collector; any other is publishing.
    as_admin kill -TERM "$(collectors_of n1 "$JOB" | head -1)"
    wait_until has_no_collector
    touch go
    wait_until leaves_nothing_behind
    holds 'any(.step == 0 and .exit_code == 0)' steps "$(the_report)"
}

@test "without the collector's program, the job runs and is told why" {
    break_program joulemark-collect
    run --separate-stderr -3 as_user srun --joulemark sh -c 'echo finished; exit 3'
    [[ $output == finished ]]
    warns_once "$BROKEN on n1: Permission denied; the job runs unprofiled"
    run ! compgen -G 'joulemark-*'
}

@test "without the merge's program, the parts are kept and merge by hand" {
    break_program joulemark-merge
    run --separate-stderr -0 as_user srun --joulemark true
    warns_once "cannot run $BROKEN: Permission denied; the data is kept"
    wait_for_empty_queue
    wait_until has_no_collector
    as_user joulemark merge -o r.h5 ./*.parts
    holds .complete show r.h5
}
