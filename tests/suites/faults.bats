#!/usr/bin/env bats
# A fault of ours gives one warning, and the job runs to its own end.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report

setup_file() { cluster_start; }
teardown_file() { cluster_stop; }
setup() { enter_workdir && write_config; }

teardown() {
    cluster_settle || return
    chmod -R u+w "$WORKDIR"
    [[ -z ${MOUNTED:-} ]] || everywhere umount --lazy "$MOUNTED"
}

JOB=(-N2 bash -c '((SLURM_PROCID)) || echo finished; exit 3')

ran_to_its_end() {
    [[ $status == 3 && $output == finished ]]
}

# The report whose path ends the summary has all of the job.
reported_whole() {
    holds '.complete and .exit_code == 3' show "$(grep '^/.*\.h5$' <<<"$stderr")"
}

everywhere() {
    on_node n1 "$@" && on_node n2 "$@"
}

# fill DIRECTORY: on each node, mount there a small disk that is full.
fill() {
    require_root "to mount a full disk"
    mkdir -p "$1"
    everywhere mount -t tmpfs -o "size=256k,mode=${2:-777}" tmpfs "$1"
    MOUNTED=$1
    everywhere sh -c '! cat /dev/zero 2>/dev/null >"$0/filler"' "$1"
}

@test "an unwritable output directory: the report goes to the working directory" {
    mkdir -m 555 locked
    run --separate-stderr as_user srun --joulemark-output=locked/r.h5 "${JOB[@]}"
    ran_to_its_end
    warns_once "Permission denied; the report is in $WORKDIR instead"
    reported_whole
    wait_until leaves_nothing_behind
}

@test "an unwritable working directory: the report goes to the home directory" {
    require_root "to give the user a home directory of the test's"
    chmod 555 .
    run --separate-stderr as_user srun --joulemark "${JOB[@]}"
    ran_to_its_end
    warns_once "$WORKDIR"
    reported_whole
}

@test "with no writable directory the first node keeps the report" {
    require_root "to give the user a home directory of the test's"
    home=$(as_user bash -c 'getent passwd $UID | cut -d: -f6')
    chmod 555 . "$home"
    run --separate-stderr as_user srun --joulemark "${JOB[@]}"
    wait_for_empty_queue
    chmod 755 . "$home"
    ran_to_its_end
    warns_once "$(spool_of n1)/kept-"
    reported_whole
    holds '.nodes == 2' show "$(the_report "$(echo "$(spool_of n1)"/kept-*)")"
    rm -r "$CLUSTER_DIR"/local/n?/spool/kept-*
}

@test "a full output disk: the report goes to the working directory" {
    fill "$WORKDIR/full"
    run --separate-stderr as_user srun --joulemark-output=full/ -N1 "${JOB[@]:1}"
    ran_to_its_end
    warns_once "No space left on device"
    reported_whole
}

@test "a full spool disk: the data is published from memory" {
    fill "$WORKDIR/spool" 755
    write_config "spool = $WORKDIR/spool"
    run --separate-stderr as_user srun --joulemark "${JOB[@]}"
    ran_to_its_end
    warns_once "No space left on device"
    wait_for_empty_queue
    reported_whole
}

@test "killed collectors: the report has what they had collected" {
    build_program rank_sum
    as_user srun --joulemark --mpi=pmix -N2 bash -c '"$0" >/dev/null
        until [[ -e go ]]; do sleep 0.1; done
        ((SLURM_PROCID)) || echo finished; exit 3' "$PROGRAMS/rank_sum" \
        >out 2>err &
    for node in n1 n2; do
        wait_until has_checkpoint_with "$node" MPI_Finalize
        collectors_of "$node" | as_admin xargs kill -KILL
    done
    touch go
    status=0
    wait $! || status=$?
    output=$(<out) stderr=$(<err)
    ran_to_its_end
    warns_once "was killed"
    wait_until leaves_nothing_behind
    holds '.complete == false and .exit_code == 3' show "$(the_report)"
    holds 'map(select(.call == "MPI_Allreduce") | .rank) == [0, 1]' \
        calls --by-rank "$(the_report)"
}

@test "a broken configuration names its line, and the rest of it holds" {
    write_config "min_intervall = 1s"
    run --separate-stderr as_user srun --joulemark "${JOB[@]}"
    ran_to_its_end
    warns_once "joulemark.conf:3: [collect] has no key \"min_intervall\""
    reported_whole
}

@test "each mistake in the configuration is named, and loosens no guard" {
    write_config "raw_events = of" "[nod]" "idle_watts = 50" "full_watts 90" "full_watts = 99"
    run --separate-stderr as_user srun --joulemark-events=r01c7 "${JOB[@]}"
    ran_to_its_end
    [[ $stderr == *conf:3:\ raw_events*conf:4:*"[node]"*conf:6:*"raw_events = on"* ]]
    reported_whole
    holds '.energy_j > 0' show "$(the_report)"
    run -1 as_user joulemark doctor --csv
    [[ $(grep -c '^configuration,wrong,' <<<"$output") == 3 ]]
}

@test "a configuration that is not text fails no job" {
    gzip --stdout "$BATS_TEST_FILENAME" >"$CLUSTER_CONFIG"
    run --separate-stderr as_user srun "${JOB[@]}"
    ran_to_its_end
    [[ $stderr != *joulemark* ]]
    run --separate-stderr as_user joulemark run -- sh -c 'echo finished; exit 3'
    ran_to_its_end
    warns_once "joulemark.conf is not plain text"
    reported_whole
}

@test "a spool that others can write is refused" {
    mkdir -m 777 spool
    write_config "spool = $WORKDIR/spool"
    run --separate-stderr as_user srun --joulemark "${JOB[@]}"
    ran_to_its_end
    warns_once "is not safe"
    [[ -z $(ls -A spool) ]]
}
