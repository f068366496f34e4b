#!/usr/bin/env bats
# The guards of docs/security.md, with two users on one node.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/powercap

setup_file() { cluster_start; }
teardown_file() { cluster_stop; }

setup() {
    require_root "for two users"
    enter_workdir && write_config
    cp "$TESTS_DIR/programs/meddle.py" .
}

teardown() {
    is_root || return 0
    [[ -z ${FROZEN:-} ]] || on_node n1 fsfreeze --unfreeze "$FROZEN" || true
    cluster_settle && wait_until leaves_nothing_behind
}

@test "a report is written with the user's groups, and with none of root's" {
    install -d -m 770 -g 4100 shared
    install -d -m 770 -g 0 closed
    as_user srun -N2 --joulemark-output="$PWD/shared" true
    run -0 as_user srun -N2 --joulemark-output="$PWD/closed" true
    wait_for_empty_queue
    holds '.complete and .nodes == 2' show shared/*.h5
    [[ $output == *"Permission denied"* && -z $(ls closed) ]]
}

@test "another user can reach neither a job's spool, sockets nor report" {
    as_user bash -c 'umask 077; sbatch --joulemark -w n1 -o out --wrap \
        "until [ -e go ]; do sleep 0.05; done"'
    wait_until has_checkpoint_with n1 command=
    directory=$(echo "$(spool_of n1)"/job-*)
    for path in "$directory"/{log,job,checkpoint-1}; do
        [[ -s $path ]]
        run -1 as_other_user --node n1 cat "$path"
        [[ $output == *"Permission denied"* ]]
    done
    for socket in ranks control; do
        run -1 as_other_user --node n1 /usr/bin/python3 meddle.py join "$directory/$socket"
        [[ $output == *"Permission denied"* ]]
    done
    # Nor can the job's own user give the collector orders, or touch the spool.
    run -1 as_user --node n1 /usr/bin/python3 meddle.py join "$directory/control"
    [[ $output == *"Permission denied"* ]]
    run ! as_user --node n1 touch "$directory/log"
    run ! as_user --node n1 kill "$(collectors_of n1)"
    as_user --node n1 /usr/bin/python3 meddle.py join "$directory/ranks"
    touch go
    wait_for_empty_queue
    run -1 as_other_user cat "$(the_report)"
}

@test "root follows none of a user's paths or links" {
    mkdir -m 700 secret
    echo precious >secret/file
    as_user ln -s secret/file link.h5
    for output in secret/file secret/new/ link.h5; do
        as_user srun -N2 --joulemark-output="$output" true
    done
    as_user salloc -N2 bash -c 'ln -s secret/file joulemark-$SLURM_JOB_ID.h5
        ln -s secret joulemark-$SLURM_JOB_ID.parts
        srun --joulemark true; rm joulemark-$SLURM_JOB_ID.parts'
    wait_for_empty_queue
    [[ $(ls -A secret) == file && $(<secret/file) == precious ]]
    [[ -z $(find . -user root -name '*joulemark*') ]]
}

@test "a spool behind a user's link, and a user's configuration, are refused" {
    mkdir target
    as_user ln -s target link
    write_config "spool = $WORKDIR/link/spool"
    run --separate-stderr -0 as_user srun --joulemark true
    warns_once "cannot open the spool"
    [[ -z $(ls -A target) ]]
    write_config "default = on"
    chown "${USER_IDS[alice]}" "$CLUSTER_CONFIG"
    as_user srun true
    wait_for_empty_queue
    run ! compgen -G '*.h5'
}

@test "a job's environment does not reach the collector, nor rename the job" {
    printf '[collect]\nsysroot = /\ndefault = on\nspool = %s/mine\n' "$WORKDIR" >my.conf
    as_user salloc --joulemark -w n1 env JOULEMARK_CONF="$WORKDIR/my.conf" \
        SLURM_JOB_ACCOUNT=chemistry SLURMD_NODENAME=../n2 SLURM_CLUSTER_NAME=../x \
        LD_PRELOAD=libm.so.6 srun sh -c 'touch started
            until [ -e go ]; do sleep 0.05; done' &
    wait_until test -e started
    as_admin cat "/proc/$(collectors_of n1 | head -1)/environ" | tr '\0' '\n' >seen
    touch go
    wait $!
    wait_for_empty_queue
    run ! grep -E '^(JOULEMARK|LD_PRELOAD|SPANK|SLURM_JOB)' seen
    [[ ! -e mine ]]
    holds '.account == "physics" and .cluster == "private"' show "$(the_report)"
    holds 'map(.node) == ["n1"]' nodes "$(the_report)"
}

@test "a task inherits no descriptor of ours, and its handshake has only its own" {
    look='ls -l /proc/self/fd/ | grep -cE "socket|perf_event|memfd|spool"; :'
    [[ $(as_user srun --joulemark sh -c "$look") == "$(as_user srun sh -c "$look")" ]]
    make_zone root intel-rapl:0 package-0
    write_config "sysroot = $WORKDIR/root"
    run --separate-stderr -0 as_user srun --joulemark --joulemark-scope=cpu \
        /usr/bin/python3 meddle.py join
    # The segment, and at most the task's own clock: nothing that counts a CPU.
    [[ ${lines[0]} == /memfd:* ]]
    ((${#lines[@]} <= 2))
}

@test "whatever a job does to its segment and socket, its energy is the meter's" {
    make_zone root intel-rapl:0 package-0
    make_burner
    write_config "sysroot = $WORKDIR/root"
    run --separate-stderr -0 as_user srun --joulemark --joulemark-interval=100ms \
        sh -c '/usr/bin/python3 meddle.py spoil & ./burn root 15; wait $!'
    never_warns
    wait_for_empty_queue
    holds '.complete and (.energy_j - 150 | fabs) < 0.01' show "$(the_report)"
}

@test "however fast steps end, energy samples keep the site's minimum interval" {
    make_zone root intel-rapl:0 package-0
    make_burner
    write_config "sysroot = $WORKDIR/root" "min_interval = 500ms"
    submit --joulemark-interval=1ms -n2 -w n1 --wrap './burn root 25 &
        for i in $(seq 15); do srun -n1 true; done; wait'
    wait_for_empty_queue
    column "$(the_report)" meter_points/elapsed_s | jq -e 'unique | . as $t
        | length > 2 and all(range(2; length); $t[.] - $t[. - 1] > 0.499)'
}

@test "a stalled file system holds a job's end for a bounded time only" {
    truncate -s 16M disk
    mkfs.ext4 -q disk
    mkdir stalled
    on_node n1 mount -o loop disk stalled || skip "needs a loop device"
    on_node n1 chmod 777 stalled
    FROZEN=$WORKDIR/stalled
    on_node n1 fsfreeze --freeze "$FROZEN"
    run -0 as_user srun -w n1 --joulemark-output=stalled/r.h5 echo finished
    [[ $output == *finished*"goes on in the background"* ]]
    wait_for_empty_queue
    on_node n1 fsfreeze --unfreeze "$FROZEN"
    wait_until leaves_nothing_behind
    on_node n1 cp stalled/r.h5 .
    on_node n1 umount stalled
    holds '.complete' show r.h5
}
