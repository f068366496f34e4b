# Ingest, the index and their maintenance, on synthetic jobs.

load ../lib/helpers
load ../lib/report
load ../lib/archive

# A delay that puts a job a year earlier, since prune takes only the past.
LONG_AGO_S=$((-365 * 86400))

setup() {
    enter_workdir
    make_archive "$BATS_TEST_TMPDIR/archive"
}

# Make the directories look long unchanged, as the index then trusts them.
age_archive() {
    find "$ARCHIVE/test" -type d -exec touch -d 2020-01-01 {} +
}

# killed_at CALL N ARGUMENT...: run joulemark as the archive's user, and kill the
# process that first makes its Nth such system call. True if one was killed.
killed_at() {
    # A traced process cannot look for leaks.
    as_owner strace -f -qq -e "trace=$1" -e "inject=$1:signal=KILL:when=$2" \
        -E LSAN_OPTIONS=detect_leaks=0 joulemark "${@:3}" 2>&1 |
        grep -q 'killed by SIGKILL'
}

# each_kill FUNCTION CALL...: call FUNCTION CALL N with N rising, until it says by
# setting SURVIVED that there was no Nth call.
each_kill() {
    local call count kills=0
    for call in "${@:2}"; do
        for ((count = 1, SURVIVED = 0; !SURVIVED; count += 1 + count / 3)); do
            echo "at $call number $count"
            "$1" "$call" "$count"
            kills=$((kills + !SURVIVED))
        done
    done
    echo "$kills kills"
    ((kills >= $#))
}

@test "a job is filed by cluster and day, and its parts are removed" {
    deliver 7 alice
    joulemark merge -o own.h5 "$PARTS"
    add_parts
    [[ $(reports_of 7) == "$ARCHIVE"/test/2027/01/15/*/joulemark-7.1.h5 ]]
    cmp own.h5 "$(reports_of 7)"
    [[ ! -e $PARTS ]]
    add_parts
    holds ".[0].energy_j == $(joulemark show own.h5 --json | jq .energy_j)" acct -j 7
}

@test "requeues and repeated ids stay apart, and a repeated delivery counts once" {
    file_job 7 alice
    file_job 7-r1 alice --set restart_count=1 --delay 100
    file_job 7 alice --delay 500
    file_job 7 bob
    file_job 7 alice --set cluster=../other
    file_job 7 alice
    deliver 7 alice
    rm "$PARTS/n1.part"
    add_parts
    [[ ! -e $PARTS && $(reports_of 7 | wc -l) == 5 ]]
    holds 'length == 5 and all(.complete)' acct -j 7
}

@test "a late node's part replaces the report, even on the next day" {
    deliver 7 alice --delay $((16 * 3600 - 90))
    mv "$PARTS/n2.part" late
    deliver 7 alice --delay $((16 * 3600 - 110))
    rm "$PARTS/n2.part"
    add_parts
    holds 'length == 1 and (.[0] | .energy_partial and .energy_j < 26e3)' acct -j 7
    mv late "$PARTS/n2.part"
    add_parts
    holds 'length == 1 and (.[0] | .complete and .energy_j > 49e3)' acct -j 7
    [[ ! -e $PARTS && $(reports_of 7 | wc -l) == 1 ]]
}

@test "add takes no directory outside .incoming" {
    "$JOULEMARK_BUILD/tests/parts/generate" job.parts
    run -1 joulemark archive add job.parts
    [[ $output == *"not a .parts directory in $ARCHIVE/.incoming"* && -e job.parts/n1.part ]]
}

@test "acct files what nodes have left, and names what it cannot" {
    deliver 7 alice
    deliver 8 alice
    echo junk | tee "$PARTS"/*.part
    run -0 --separate-stderr acct -nP -o JobID
    # shellcheck disable=SC2154
    [[ $output == 7 && $stderr == *"joulemark-8.parts is not in the archive yet"* ]]
    [[ -e $PARTS/n1.part ]]
}

@test "users read their own jobs, and can neither see others' nor change any" {
    require_root "for a second user"
    file_job 7 alice
    file_job 8 bob
    lists "7 8"
    local own other
    own=$(reports_of 7) other=$(reports_of 8)
    [[ $(as_user joulemark acct -S 2000-01-01 -a -u alice,bob -nP -o JobID) == 7 ]]
    [[ $(as_other_user joulemark acct -j 7,8 -nP -o JobID) == 8 ]]
    [[ $(as_user joulemark show 7 --json | jq .job_id) == 7 ]]
    run -1 as_user joulemark show 8
    [[ $output == *"no such job"* ]]
    run -1 as_user joulemark archive prune now
    run -1 as_user cat "$other"
    run -1 as_user cat "$ARCHIVE/.index/index.sqlite"
    run -1 as_user cat "$ARCHIVE/.keys/${USER_IDS[bob]}"
    run -1 as_user rm -f "$own"
    run -1 as_user chmod 666 "$own"
    run -1 as_user test -w "$own" -o -w "${own%.h5}.json" -o -w "${own%/*}"
    run -1 as_user find "$ARCHIVE" -name "*${USER_IDS[bob]}-*" -o -name 'joulemark-*'
    [[ $output != *joulemark-8* && $output != *"/${USER_IDS[bob]}-"* ]]
}

@test "root works as the archive's user, so also where it is squashed" {
    require_root
    deliver 7 alice
    # Without these capabilities, root is to the files what a squashed root is.
    local squashed=(setpriv '--bounding-set=-dac_override,-dac_read_search,-fowner,-chown')
    run ! "${squashed[@]}" ls "$ARCHIVE/.incoming"
    [[ $("${squashed[@]}" joulemark acct -j 7 -nP -o JobID) == 7 ]]
    "${squashed[@]}" joulemark show 7
    "${squashed[@]}" joulemark archive rebuild
    [[ -z $(find "$ARCHIVE" ! -uid "$OWNER_ID") ]]
    joulemark site -o page.html
    [[ -O page.html ]]
}

# parsed_by COMMAND...: print the real, effective and saved uid with which the
# command's processes read parts and reports, or "unlimited" if one did so without
# a time limit and LIMITED is unset. Root may copy the files, which it does in blocks of 64 KiB.
parsed_by() {
    rm -f trace.*
    strace -ff -qq -y -o trace -e trace=setresuid,alarm,read,pread64 \
        -E LSAN_OPTIONS=detect_leaks=0 "$@" >/dev/null || return
    awk -F'[()]' -v "given=${LIMITED:-0}" 'FNR == 1 { uids = "root"; limited = given }
        /^setresuid.* = 0$/ { uids = $2 }
        /^alarm/ { limited = 1 }
        /^p?read[^,]*\.(part|h5|report|output)>/ && !/, 65536\) += / {
            print limited ? uids : "unlimited"
        }' trace.* | tr -d ' ' | sort -u
}

@test "root parses no part and no report, whoever owns the archive" {
    require_root
    strace -o /dev/null true || skip "needs ptrace"
    local owner reader words
    for owner in "$OWNER_ID" 0; do
        reader=$((owner ? owner : $(id -u nobody)))
        OWNER_ID=$owner make_archive "$BATS_TEST_TMPDIR/archive-$owner"
        OWNER_ID=$owner deliver 8 bob
        OWNER_ID=$owner deliver 7 alice --delay "$LONG_AGO_S"
        joulemark merge -o own.h5 "$PARTS"
        [[ $(parsed_by joulemark archive add "$PARTS") == "$reader,$reader,$reader" ]]
        cmp own.h5 "$(reports_of 7)"
        [[ $(parsed_by joulemark acct) == "$reader,$reader,$reader" ]]
        [[ $(parsed_by joulemark archive rebuild) == "$reader,$reader,$reader" ]]
        OWNER_ID=$owner file_job 9 alice --delay $((LONG_AGO_S + 3600))
        for command in "show 7" "ranks 7" "html 7" "export 7 -o events.json" "diff 8 7" "diff 9" \
            "compare 7 8 7" "compare 7 8 --html runs.html"; do
            echo "$command"
            read -ra words <<<"$command"
            [[ $(LIMITED=1 parsed_by joulemark "${words[@]}") == "$reader,$reader,$reader" ]]
        done
        [[ -O joulemark-7.html && -O runs.html && -O events.json ]]
        cmp events.json <(joulemark export own.h5)
        cmp joulemark-7.html <(joulemark html own.h5 -o -)
        joulemark diff 9 | grep '^A  *7: COMPLETED'
        joulemark diff own.h5 8 | grep '^B  *8: COMPLETED'
        refuses 1 "cannot write /dev/full: " export 7 -o /dev/full
        rm joulemark-7.html runs.html events.json
        find "$ARCHIVE" -path '*/.work/*' -empty -delete
        [[ $(as_user joulemark show 7 --json | jq .job_id) == 7 ]]
        rm "$(reports_of 7 | sed 's/h5$/json/')"
        [[ $(parsed_by joulemark archive prune now) == "$reader,$reader,$reader" ]]
        lists "7 8 9" --sort=job_id
        [[ -z $(find "$ARCHIVE" ! -uid "$owner" -o -path '*/.work/*') ]]
    done
}

@test "root's own archive takes a late part, names a bad one, and clears old copies" {
    require_root
    OWNER_ID=0
    make_archive "$BATS_TEST_TMPDIR/roots"
    deliver 7 alice
    mv "$PARTS/n2.part" late
    add_parts
    holds 'length == 1 and .[0].energy_partial' acct -j 7
    mv late "$PARTS/n2.part"
    add_parts
    holds 'length == 1 and .[0].complete' acct -j 7
    deliver 8 alice
    echo junk | tee "$PARTS"/*.part
    mkdir "$ARCHIVE"/.work/{old,new}
    touch -d '2 days ago' "$ARCHIVE"/.work/old{/n1.part,}
    run -1 joulemark archive update
    [[ $output == *"$PARTS: found no usable part"* && $(ls "$ARCHIVE/.work") == new ]]
}

@test "without ACLs, users read their own jobs and no others" {
    require_root "to mount ramfs"
    unshare --mount true || skip "needs a mount namespace"
    deliver 7 alice
    deliver 8 bob
    cp -a "$ARCHIVE" delivered
    # shellcheck disable=SC2016
    run -0 unshare --mount bash -c 'mount -t ramfs none "$ARCHIVE"
        cp -a delivered/. "$ARCHIVE"
        as() { setpriv --reuid "$1" --regid "$1" --clear-groups "${@:2}" 2>&1; }
        joulemark archive update
        as "$1" tee "$ARCHIVE/.keys/copies/$0" <<<0123456789abcde
        as "$0" joulemark acct -j 7,8
        joulemark archive grant
        as "$0" joulemark acct -j 7,8 -nP -o JobID
        as "$1" joulemark show 8 --json | jq .job_id
        as "$1" cat "$ARCHIVE/.keys/$0" "$ARCHIVE/.keys/copies/$0"
        as "$1" find "$ARCHIVE" -name "joulemark-*" | grep -c joulemark-; true' \
        "${USER_IDS[alice]}" "${USER_IDS[bob]}"
    echo "$output"
    [[ ${lines[2]} == *"archive grant"* && ${lines[3]} == 7 && ${lines[4]} == 8 ]]
    [[ ${lines[5]} == *denied && ${lines[6]} == *denied && ${lines[7]} == 0 ]]
}

@test "grant restores ACLs that a copy has lost" {
    require_root "for a second user"
    file_job 7 alice
    cp -r --preserve=timestamps,ownership "$ARCHIVE" copy
    open_path_to "$PWD"
    run -1 as_user joulemark acct --archive copy -j 7
    joulemark archive grant --archive copy
    [[ $(as_user joulemark acct --archive copy -j 7 -nP -o JobID) == 7 ]]
    run -1 as_other_user cat copy/test/*/*/*/*/*.json
}

# calls_to_file ID: how many system calls on files it takes.
calls_to_file() {
    deliver "$1" alice
    as_owner strace -f -qq -e trace=%file,getdents64 -E LSAN_OPTIONS=detect_leaks=0 \
        joulemark archive add "$PARTS" 2>&1 | grep -cE '^(\[pid +[0-9]+\] )?[a-z0-9]+\('
}

@test "filing a job takes as many file operations in a full day as in an empty one" {
    strace -o /dev/null true || skip "needs ptrace"
    file_job 7 alice
    local few directory
    few=$(calls_to_file 8)
    directory=$(dirname "$(reports_of 7)")
    (cd "$directory" && as_owner touch joulemark-{100..2099}.1.json)
    ((few > 10 && $(calls_to_file 9) == few))
}

@test "a row that lacks its findings gets them from the index, or before pruning" {
    file_job 7 alice --delay "$LONG_AGO_S"
    local row upkeep
    row=$(reports_of 7 | sed 's/h5$/json/')
    cp "$row" whole
    for upkeep in update "prune now"; do
        # jq would round the report's stamp.
        python3 -c 'import json, sys
json.dump(json.load(sys.stdin) | {"lacks_findings": True, "findings": []}, sys.stdout)' \
            <whole >"$row"
        # shellcheck disable=SC2086
        joulemark archive $upkeep
        cmp whole "$row"
    done
    holds '.[0].findings != null' acct -j 7
}

@test "prune refuses a time in the future" {
    file_job 7 alice --delay "$LONG_AGO_S"
    run -1 joulemark archive prune now+90days
    [[ $output == *"is in the future"* && $(reports_of 7) ]]
}

@test "the index takes in only what has changed, and is made anew if it is damaged" {
    file_job 7 alice
    file_job 8 bob --delay 86400
    age_archive
    [[ $(joulemark archive update) == "2 jobs indexed, 0 skipped" ]]
    file_job 9 bob
    lists "7 8 9"
    [[ $(joulemark archive update) == "0 jobs indexed, 0 skipped" ]]
    rm -r "$ARCHIVE/test/2027/01/16"
    lists "7 9"
    yes | head -c 20000 | dd of="$ARCHIVE/.index/index.sqlite" bs=4096 seek=1 conv=notrunc
    lists "7 9"
    echo junk >"$ARCHIVE/.index/index.sqlite"
    lists "7 9"
}

@test "a damaged report is named and skipped, each time" {
    file_job 7 alice --delay "$LONG_AGO_S"
    file_job 8 alice --delay "$LONG_AGO_S"
    age_archive
    lists "7 8"
    truncate -s 5000 "$(reports_of 8)"
    run -1 joulemark archive update
    [[ $output == *"$(reports_of 8)"* && $output == *"1 skipped" ]]
    run -0 --separate-stderr acct -nP -o JobID
    [[ $output == 7 && $stderr == *"$(reports_of 8)"* ]]
    run -1 joulemark archive prune now
    [[ $(reports_of 8) && -z $(reports_of 7) ]]
}

@test "pruned jobs keep their rows through a rebuild" {
    file_job 7 alice --delay "$LONG_AGO_S"
    file_job 8 alice --delay $((LONG_AGO_S + 3600))
    rm "$(reports_of 7 | sed 's/h5$/json/')"
    acct --json | jq 'del(.[].report)' >before
    joulemark archive prune --dry-run 2026-01-15T08:30 | grep '^1 report .* would be'
    [[ $(reports_of 7) ]]
    joulemark archive prune 2026-01-15T08:30
    [[ -z $(reports_of 7) && $(reports_of 8) ]]
    holds 'map(.report == null) == [true, false]' acct -j 7,8
    joulemark archive rebuild
    acct --json | jq 'del(.[].report)' | diff - before
    [[ $(as_user joulemark acct -j 7 -nP -o JobID) == 7 ]]
    run -1 joulemark show 7
    [[ $output == *pruned* ]]
}

@test "shards combine to the same index, even if stale, overlapping or absent" {
    for day in 0 1 2 3 4; do file_job "1$day" alice --delay $((day * 86400)); done
    age_archive
    acct --by node --json >before
    rm -r "$ARCHIVE/.index"
    joulemark archive shard 1/2 | grep '^shard 1/2: [23] jobs'
    SLURM_JOB_ID=1 SLURM_ARRAY_TASK_COUNT=2 SLURM_ARRAY_TASK_MIN=10 \
        SLURM_ARRAY_TASK_STEP=5 SLURM_ARRAY_TASK_ID=15 joulemark archive shard |
        grep '^shard 2/2: [23] jobs'
    [[ ! -e $ARCHIVE/.index/index.sqlite ]]
    [[ $(joulemark archive combine) == "2 shards combined, 0 jobs indexed, 0 skipped" ]]
    acct --by node --json | diff - before
    joulemark archive shard 1/1
    joulemark archive shard 2/3
    file_job 20 bob
    [[ $(joulemark archive combine) == "2 shards combined, 1 job indexed, 0 skipped" ]]
    lists "10 11 12 13 14 20"
    run -1 joulemark archive shard 3/2
    run -1 joulemark archive shard
}

kill_ingest() {
    find "$ARCHIVE" -mindepth 1 -maxdepth 1 ! -name .incoming -exec rm -r {} +
    deliver 7 alice
    killed_at "$1" "$2" archive add "$PARTS" || SURVIVED=1
    # By turns the node tries again, or acct finds what is left.
    if (($2 % 2)); then add_parts; fi
    [[ $(acct -nP -o JobID,energy_j,complete) == "$EXPECTED" ]]
    [[ $(reports_of 7 | wc -l) == 1 ]]
    [[ $(as_user joulemark acct -j 7 -nP -o JobID) == 7 ]]
}

@test "killing a merge at any of its changes to the files loses and doubles nothing" {
    strace -o /dev/null true || skip "needs ptrace"
    file_job 7 alice
    EXPECTED=$(acct -nP -o JobID,energy_j,complete)
    each_kill kill_ingest flock fsync '/^rename' '/^mkdir' '/^unlink' setxattr utimensat
}

kill_update() {
    cp stale.sqlite "$ARCHIVE/.index/index.sqlite"
    killed_at "$1" "$2" archive "$TASK" || SURVIVED=1
    acct --by job_name,node --csv | diff - before
}

@test "killing an update or a rebuild of the index loses and doubles nothing" {
    strace -o /dev/null true || skip "needs ptrace"
    file_job 7 alice
    joulemark archive update
    cp "$ARCHIVE/.index/index.sqlite" stale.sqlite
    file_job 8 bob
    file_job 9 bob --delay 86400
    acct --by job_name,node --csv >before
    TASK=update each_kill kill_update pwrite64 '/^unlink'
    TASK=rebuild each_kill kill_update '/^unlink' '/^clone'
}

@test "merges and updates that run at once lose and double nothing" {
    local pids=()
    for id in 1 2 3 4; do deliver $id alice; done
    for directory in "$ARCHIVE"/.incoming/* "$ARCHIVE"/.incoming/*; do
        PARTS=$directory add_parts &
        pids+=($!)
    done
    for upkeep in update rebuild; do
        joulemark archive $upkeep &
        pids+=($!)
        lists "1 2 3 4" &
        pids+=($!)
    done
    for pid in "${pids[@]}"; do wait "$pid"; done
    [[ $(reports_of '*' | wc -l) == 4 && -z $(find "$ARCHIVE" -name '*.part') ]]
    holds '.[0] | .jobs == 4 and .partial_jobs == 0' acct -j 1,2,3,4 --total
}

@test "a wait shows progress on a terminal, and nowhere else" {
    deliver 7 alice
    as_owner touch "$PARTS/.lock"
    exec {lock}<"$PARTS/.lock"
    flock "$lock"
    joulemark archive update >plain 2>&1 {lock}<&- &
    local plain=$!
    script -qfec 'joulemark archive update' terminal </dev/null {lock}<&- &
    wait_until grep -a '0 of 1 directories' terminal
    exec {lock}<&-
    wait "$plain" $!
    [[ $(<plain) == ?" job"*" indexed, 0 skipped" ]]
}

@test "the sample archive of format 1 reads as it always did" {
    cp -r "$TESTS_DIR/data/archive-1" sample
    local columns=job_id,user,account,state,elapsed_s,energy_j,cost,report
    acct --archive sample --csv -o "$columns" | diff - "$TESTS_DIR/data/archive-1.csv"
    joulemark archive --archive sample rebuild
    acct --archive sample --csv -o "$columns" | diff - "$TESTS_DIR/data/archive-1.csv"
}
