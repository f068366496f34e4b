# Real jobs, from the plugin through the archive to acct, beside a real slurmdbd.

load ../lib/helpers
load ../lib/report
load ../lib/powercap
load ../lib/archive

setup_file() {
    require_root "for slurmdbd and two users"
    # Only the cluster sees this mount, which has no ACLs.
    export NO_ACLS=$BATS_FILE_TMPDIR/ramfs
    mkdir "$NO_ACLS"
    open_path_to "$NO_ACLS"
    # shellcheck disable=SC2016,SC2034
    CLUSTER_WRAPPER=(unshare --mount sh -c 'mount -t ramfs none "$NO_ACLS" && exec "$@"' -)
    cluster_start --accounting
    unset CLUSTER_WRAPPER
}

teardown_file() { cluster_stop; }
teardown() { cluster_settle; }

setup() {
    enter_workdir
    chmod 1777 .
    make_archive "$BATS_TEST_TMPDIR/archive"
    rmdir "$ARCHIVE/.incoming"
    make_zone machine intel-rapl:0 package-0
    make_burner
    chmod -R a+rwX machine
    write_config "default = energy" "sysroot = $PWD/machine" \
        "[site]" "archive = $ARCHIVE" "archive_user = $OWNER_ID"
}

# run_three USER: a good job on two nodes, a failed one and a cancelled one.
run_three() {
    local job
    run_as "$1" sbatch -N2 -J good --wrap 'srun -N1 ./burn machine 4; srun true'
    wait_for_empty_queue
    run -3 run_as "$1" srun -J bad bash -c './burn machine 3; exit 3'
    job=$(run_as "$1" sbatch --parsable -J long --wrap "touch $1.started; sleep 600")
    wait_until test -e "$1.started"
    run_as "$1" scancel "$job"
    wait_for_empty_queue
}

# both_list USER OPTION...: acct prints what sacct does.
both_list() {
    local options=(-X -n -P -S now-1hours -o 'JobID,JobName,User,Account,Partition,State,NNodes')
    diff <(run_as "$1" sacct "${options[@]}" "${@:2}" | sed 's/ by [0-9]*//') \
        <(run_as "$1" joulemark acct "${options[@]}" "${@:2}")
}

@test "two users' good, failed and cancelled jobs agree with sacct and their reports" {
    run_three alice
    run_three bob
    wait_until both_list root -a
    both_list root -a -A chemistry
    both_list root -a -s F,CA -E now+1hours
    both_list alice
    both_list bob
    holds 'map(.state) | sort == ["CANCELLED", "CANCELLED", "COMPLETED",
        "COMPLETED", "FAILED", "FAILED"]' acct -S now-1hours
    holds 'map(select(.job_name != "long").energy_j > 0) | all' acct -S now-1hours
    for job in $(acct -nP -o JobID); do
        holds ".[0].energy_j == $(joulemark show "joulemark-$job.h5" --json |
            jq .energy_j)" acct -j "$job"
    done
    job=$(acct -u alice --name good -nP -o JobID)
    as_user cat "$(reports_of "$job")" >/dev/null
    run -1 as_other_user cat "$(reports_of "$job")"
    for user in alice bob; do
        run -1 run_as "$user" rm -f "$(reports_of "$job")"
        run -1 run_as "$user" test -w "$(reports_of "$job")"
    done
    [[ -z $(find "$ARCHIVE" ! -uid "$OWNER_ID") ]]
}

@test "without ACLs, users see the jobs that the nodes filed for them, and no others" {
    local root=$NO_ACLS/archive own other
    as_admin install -d -o "$OWNER_ID" -g "$OWNER_ID" -m 755 "$root"
    sed -i "s,^archive = .*,archive = $root," "$CLUSTER_CONFIG"
    export JOULEMARK_CONF=$CLUSTER_CONFIG
    own=$(as_user srun -N2 printenv SLURM_JOB_ID | uniq)
    other=$(as_other_user srun printenv SLURM_JOB_ID)
    sees() { [[ $(run_as "$1" joulemark acct -a -S now-1hours -nP -o JobID) == "$2" ]]; }
    wait_until sees alice "$own"
    wait_until sees bob "$other"
    sees root "$own"$'\n'"$other"
    [[ $(as_admin stat -c %u:%a "$root/.keys/copies/${USER_IDS[bob]}") == "${USER_IDS[bob]}:400" ]]
    rm joulemark-*.h5
    [[ $(as_user joulemark show "$own" --json | jq .job_id) == "$own" ]]
    run -1 as_user joulemark show "$other"
    run -1 as_user cat "$root"/.keys/{,copies/}"${USER_IDS[bob]}"
    [[ ${lines[0]} == *denied && ${lines[1]} == *denied ]]
    run -1 as_user find "$root"
    [[ $output != *joulemark-* && $output != *"/${USER_IDS[bob]}-"* ]]
    run -1 as_user test -w "$(as_admin find "$root" -name "joulemark-$own.*.h5")"
}

@test "the tasks of an srun index shards" {
    write_config
    as_owner mkdir "$ARCHIVE/.incoming"
    for day in 0 1 2; do file_job "10$day" alice --delay $((day * 86400)); done
    run -0 as_admin srun -N2 -n3 joulemark archive shard --archive "$ARCHIVE"
    [[ $(sort <<<"$output") == "shard 1/3: 1 job"*"2/3: 1 job"*"3/3: 1 job"* ]]
    [[ $(joulemark archive combine) == "3 shards combined, 0 jobs indexed, 0 skipped" ]]
    lists "100 101 102"
}
