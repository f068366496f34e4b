# A site that bills: two nodes whose meters run by the clock, and an archive. Load
# it after helpers, powercap and archive.
# shellcheck disable=SC2016

# start_site [LINE...]: the lines follow `[site]`. Each node has four threads on two
# cores. Makes ./work SECONDS, which draws power while it is not stopped.
start_site() {
    local node cpu topology
    enter_workdir
    chmod 1777 .
    make_archive "$BATS_TEST_TMPDIR/archive"
    for node in n1 n2; do
        make_zone "$node" intel-rapl:0 package-0
        echo 262143328850 >"$node/sys/class/powercap/intel-rapl:0/max_energy_range_uj"
        echo 0 >"$node/sys/class/powercap/intel-rapl:0/energy_uj"
        mkdir -m 777 "$node/busy"
        for cpu in 0 1 2 3; do
            topology=$node/sys/devices/system/cpu/cpu$cpu/topology
            mkdir -p "$topology"
            echo 0 >"$topology/physical_package_id"
            echo $((cpu % 2)) >"$topology/core_id"
            echo "$((cpu % 2)),$((cpu % 2 + 2))" >"$topology/thread_siblings_list"
        done
        echo 0-3 >"$node/sys/devices/system/cpu/online"
    done
    python3 "$TESTS_DIR/programs/wall_meter.py" n1 n2 3>&- &
    METER_PID=$!
    wait_until grep -q '^[1-9]' n2/sys/class/powercap/intel-rapl:0/energy_uj
    printf '%s\n' '#!/bin/bash' 'for ((i = 0; i < 5 * $1; i++)); do' \
        '    : >"$SLURMD_NODENAME/busy/$SLURM_JOB_ID.$SLURM_PROCID"' \
        '    [[ ! -e end.$SLURM_JOB_ID ]] || break' '    sleep 0.2' 'done' >work
    chmod 755 work
    write_config "default = energy" "sysroot = $PWD/%n" \
        "[site]" "archive = $ARCHIVE" "archive_user = $OWNER_ID" "$@"
    JOULEMARK_CONF=$CLUSTER_CONFIG
    FROM=$(date +%FT%T)
}

stop_site() {
    [[ -z ${METER_PID:-} ]] || kill "$METER_PID"
    cluster_settle
}

# at_site ARGUMENT...: joulemark as root, where Slurm's commands work.
at_site() {
    as_admin env TZ=UTC JOULEMARK_CONF="$JOULEMARK_CONF" joulemark "$@"
}

# site_holds FILTER ARGUMENT...: as `holds`.
site_holds() {
    local json
    json=$(at_site "${@:2}" --json)
    jq -e "$1" <<<"$json" || { echo "$json" && false; }
}

# slurm_says JOB FIELD: for each of its records.
slurm_says() {
    as_admin sacct -DXnP -j "$1" -o "$2"
}

is_working() {
    compgen -G "n?/busy/$1.*"
}

# slurmdbd hears of a job some seconds after the archive.
sacct_has_caught_up() {
    (($(as_admin sacct -aDXnP -S "$FROM" | wc -l) >= $(at_site acct -nP -S "$FROM" -o JobID | wc -l)))
}

# Slurm's database and the archive both have all the jobs, and their ends.
books_are_closed() {
    queue_is_empty && site_holds 'length == 0' acct -S "$FROM" --missing >/dev/null &&
        sacct_has_caught_up && ! as_admin sacct -aXnP -S "$FROM" -o State |
        grep -E 'RUNNING|PENDING|SUSPENDED'
}

metered_j() {
    cat n?/sys/class/powercap/*/energy_uj | jq -s 'add / 1e6'
}
