#!/usr/bin/env bats
# A job's directories are its user's, and it has one report, whatever its nodes
# can see.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/archive
load ../lib/node

setup_file() {
    require_root "to give each node file systems of its own"
    cluster_start
}

teardown_file() { cluster_stop; }

setup() {
    enter_workdir && write_config "default = energy"
    USER_HOME=$CLUSTER_DIR/home/alice
}

teardown() {
    [[ -z ${FROZEN:-} ]] || on_node n1 fsfreeze --unfreeze "$FROZEN" || true
    cluster_settle && wait_until leaves_nothing_behind && restore_nodes &&
        find "$USER_HOME" -mindepth 1 -delete
}

UNTIL_GO='touch $SLURMD_NODENAME; until [ -e go ]; do sleep 0.05; done'

@test "until the report is due, nothing of ours is in the job's directory" {
    submit -N2 --wrap "srun true; srun sh -c '$UNTIL_GO'; ls -A >seen"
    wait_until compgen -G "$(spool_of n1)/job-$JOB/held-n2*"
    as_user joulemark show "$JOB"
    touch go
    wait_for_empty_queue
    [[ $(xargs <seen) == "go n1 n2 out seen" ]]
    [[ $(ls -A) == $'go\njoulemark-'"$JOB"$'.h5\nn1\nn2\nout\nseen' ]]
}

@test "a mistyped working directory is not made, even for a relative output" {
    run -0 as_user srun -N2 -D "$PWD/typo/deep" --joulemark-output=sub/r.h5 true
    [[ $output == *"cannot write in $PWD/typo/deep/sub: No such file"*"in $USER_HOME instead"* ]]
    wait_for_empty_queue
    [[ -z $(ls -A) ]]
    holds '.complete and .nodes == 2' show "$(the_report "$USER_HOME")"
}

@test "a tilde in the output is the user's home, and a tight umask does no harm" {
    run --separate-stderr -0 as_user sh -c 'umask 177; srun -N2 --joulemark-output="~/a/b/%u.h5" true'
    never_warns
    holds '.complete and .nodes == 2' show "$USER_HOME/a/b/alice.h5"
    [[ $(stat -c %a "$USER_HOME/a/b/alice.h5") == 600 && -z $(ls -A) ]]
}

@test "with no shared file system, the first node has the one report" {
    mkdir local
    for node in n1 n2; do mount_on "$node" "$PWD/local" -t tmpfs -o mode=1777 tmpfs; done
    run -0 as_user env --chdir=local srun -N2 true
    [[ $(grep -c '^Joulemark ' <<<"$output") == 1 ]]
    wait_for_empty_queue
    [[ -z $(on_node n2 ls -A local) ]]
    on_node n1 sh -c 'joulemark show --json local/*.h5' | jq -e '.complete and .nodes == 2'
}

@test "steps from two directories make one report, in the job's" {
    as_user mkdir x y
    as_user salloc -N2 bash -c 'cd x; srun -N1 -n1 -r1 true; cd ../y; srun true'
    wait_for_empty_queue
    [[ $(find . -type f) == "$(the_report)" ]]
    holds '.complete and .nodes == 2 and .steps == 2' show "$(the_report)"
}

@test "if the job removes its directory, the report goes home and the user is told" {
    as_user mkdir scratch
    submit -N2 -D scratch -o "$PWD/out" --wrap 'srun true; rm -r "$PWD"'
    wait_for_empty_queue
    grep -F "the report is in $USER_HOME instead" out
    holds '.complete and .nodes == 2' show "$(the_report "$USER_HOME")"

    rm "$USER_HOME"/*.h5
    as_user mkdir scratch
    as_user env --chdir=scratch salloc -N2 sh -c 'srun true; rm -r "$PWD"'
    wait_for_empty_queue
    holds '.complete and .nodes == 2' show "$(the_report "$USER_HOME")"
}

@test "a file that is not a report is never replaced" {
    as_user sh -c 'echo precious >input.dat'
    run --separate-stderr -0 as_user srun --joulemark-output=input.dat true
    warns_once "input.dat is not replaced, because it is not a report"
    wait_for_empty_queue
    [[ $(<input.dat) == precious ]]
    holds .complete show "$(the_report)"
}

@test "a job that a job submits does not inherit its flags" {
    write_config
    submit -J solver --joulemark-output=solver.h5 --wrap \
        'sbatch -J post -o post --dependency=afterany:$SLURM_JOB_ID \
            --wrap "srun printenv LD_PRELOAD JOULEMARK_SOCKET; printenv LD_PRELOAD"'
    wait_for_empty_queue
    holds '.job_name == "solver"' show solver.h5
    [[ $(echo ./*.h5) == ./solver.h5 ]]
    run ! grep -i joulemark post
}

@test "the steps of a batch job do not wait for a report's directory that hangs" {
    truncate -s 16M disk
    mkfs.ext4 -q disk
    mkdir stalled
    mount_on n1 "$PWD/stalled" -o loop disk || skip "needs a loop device"
    on_node n1 chmod 777 stalled
    FROZEN=$PWD/stalled
    on_node n1 fsfreeze --freeze "$FROZEN"
    submit -N2 --joulemark-output=stalled/ --wrap "srun true; srun true; $UNTIL_GO"
    wait_until test -e n1
    # A step that had waited in vain would have said so.
    [[ ! -s out ]]
    on_node n1 fsfreeze --unfreeze "$FROZEN"
    touch go
    wait_for_empty_queue
    on_node n1 sh -c 'joulemark show --json stalled/*.h5' | jq -e '.complete and .steps == 3'
}

@test "with default_report off, only a job with the flag has a summary and a file" {
    make_archive "$BATS_TEST_TMPDIR/archive"
    write_config "default = energy" "default_report = off" \
        "[site]" "archive = $ARCHIVE" "archive_user = $OWNER_ID"
    run -0 as_user srun --quiet -N2 true
    [[ -z $output ]]
    submit -N2 --wrap 'srun true'
    wait_for_empty_queue
    [[ $(ls -A) == out && ! -s out ]]
    as_user joulemark show --json "$JOB" | jq -e '.complete and .nodes == 2'

    submit -N2 --wrap 'srun --joulemark true'
    wait_for_empty_queue
    [[ $(grep -c '^Joulemark ' out) == 1 ]]
    holds '.complete and .steps == 2' show "$(the_report)"
    holds 'length == 3' acct
}

@test "a configuration on a file system that hangs holds up no job for good" {
    [[ -c /dev/fuse ]] || skip "needs FUSE"
    local hung=$CLUSTER_DIR/hung
    mkdir "$hung"
    # Nobody answers this mount's requests. It fails once the sleep has ended.
    on_node n1 setsid --fork sh -c 'exec 9<>/dev/fuse; echo $$ >server
        mount -i -t fuse -o fd=9,rootmode=40000,user_id=0,group_id=0,allow_other none "$0"
        touch mounted; exec sleep 120' "$hung" </dev/null >/dev/null 2>&1 3>&-
    wait_until test -e mounted
    NODE_MOUNTS+=("n1 $hung")
    ln -sf "$hung/joulemark.conf" "$CLUSTER_CONFIG"
    run -0 as_user srun --quiet -w n1 echo finished
    [[ $output == finished ]]
    run --separate-stderr -0 as_user srun -w n1 --joulemark echo finished
    warns_once "could not be read in 2 s"
    wait_for_empty_queue
    as_admin kill "$(<server)"
}
