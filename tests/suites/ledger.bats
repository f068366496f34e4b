#!/usr/bin/env bats
# The energy ledger on the real cluster. The meters move only when `burn` runs,
# by 12 J a round, so every total is known however loaded the machine is.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report
load ../lib/powercap

setup_file() { cluster_start; }
teardown_file() { cluster_stop; }
teardown() { cluster_settle; }

setup() {
    local node
    enter_workdir
    chmod 777 .
    make_burner
    for node in n1 n2; do
        make_zone "$node" intel-rapl:0 package-0
        make_zone "$node" intel-rapl:0:0 core
        make_zone "$node" intel-rapl:0:1 dram
        echo 262143328850 | tee "$node"/sys/class/powercap/*/max* >/dev/null
    done
    configure
    printf '%s\n' '#!/bin/bash' 'touch "$1.runs"' \
        'until [[ -e stop ]]; do [[ $1 == busy* ]] || sleep 0.3; done' >hold
    chmod 755 hold
}

configure() {
    write_config "sysroot = $WORKDIR/%n" "$@"
}

NEAR='def near($to): . - $to | fabs <= 1e-6 * $to;'

# start USER NAME SRUN_OPTION...: a job that lasts until `stop_jobs`. It spins if
# its name begins with "busy".
start() {
    run_as "$1" srun "${@:3}" ./hold "$2" >"$2.log" 2>&1 3>&- &
    JOBS+=($!)
    wait_until test -e "$2.runs"
}

stop_jobs() {
    touch stop
    wait "${JOBS[@]}"
    wait_for_empty_queue
}

figure() {
    joulemark show --json "$1" | jq "$2"
}

is_alone() {
    holds "$NEAR (.energy_j | near($2)) and .energy_quality == \"measured\"" \
        show "$1"
    holds 'all(.shared_s == 0 and .job_j == .meter_j)' energy "$1"
}

sums_hold() {
    local by total
    total=$(figure "$1" .energy_j)
    holds "$NEAR"' all(.meter_j as $all | .job_j + .others_j + .idle_j
        | near($all))' energy "$1"
    holds "$NEAR map(select(.in_total).job_j) | add | near($total)" energy "$1"
    for by in step rank phase; do
        holds "$NEAR (map(.energy_j) | add | near($total))
            and (map(select(.remainder)) | length == 1)" energy "--by-$by" "$1"
    done
}

@test "a job alone is charged the meter, gaps included, at the site's rates" {
    configure "[site]" "tariff = 25 ct/kWh" "currency = eur" "pue = 1,5" \
        "grid_intensity = 400 g/kWh" "[node]" "idle_watts = 5"
    # A meter that has moved and then rests for 5 s is stuck, so they move last.
    as_user salloc --joulemark -N2 bash -c 'srun true; ./burn n2 10
        srun sh -c "./burn \$SLURMD_NODENAME 5"'
    wait_for_empty_queue
    configure "[site]" "tariff = 9"
    is_alone "$(the_report)" 240
    sums_hold "$(the_report)"
    holds '.[-1] | .remainder and .energy_j > 0' energy --by-step "$(the_report)"
    holds "$NEAR"' (.cost | near(240 / 3.6e6 * 1.5 * 0.25)) and .currency == "EUR"
        and (.co2_kg | near(240 / 3.6e6 * 1.5 * 0.4))
        and (.energy_partial | not)' show "$(the_report)"
    joulemark show "$(the_report)" |
        grep -E '^Cost +under 0.01 EUR, 0.04 g CO2, with a PUE of 1.5$'
}

@test "two users' jobs get no more than the meter, and the busy one more" {
    require_root
    start alice busy -w n1 --joulemark-output=busy.h5
    start bob asleep -w n1 --joulemark-output=asleep.h5 --joulemark-interval=1h
    as_user ./burn n1 30
    stop_jobs
    sums_hold busy.h5
    sums_hold asleep.h5
    for report in busy.h5 asleep.h5; do
        holds '.energy_quality == "estimated"' show "$report"
        holds "$NEAR"' map(select(.in_total)) | (map(.meter_j) | add | near(360))
            and all(.shared_s >= 3 and .quality == "estimated")' energy "$report"
    done
    holds "$(figure asleep.h5 .energy_j) as \$asleep
        | .energy_j + \$asleep <= 360 and .energy_j > 3 * \$asleep" show busy.h5
    joulemark show busy.h5 | grep 'other jobs ran on 1 of 1 node'
}

@test "idle power goes by allocated CPUs, even if Slurm hands out too many" {
    configure "[node]" "idle_watts = 9000"
    start alice one -w n1 -c1 --joulemark-output=one.h5
    start alice three -w n1 -n1 -c3 --joulemark-output=three.h5
    as_user ./burn n1 15
    stop_jobs
    sums_hold one.h5
    holds 'map(select(.in_total)) | all(.idle_j > .job_j and .job_j > 0)' \
        energy one.h5
    holds "$(figure one.h5 .energy_j) as \$one
        | .energy_j + \$one <= 180.001 and .energy_j > 2 * \$one" show three.h5
}

@test "a neighbour without the flag is noticed, but not from another node" {
    require_root
    start bob busy -w n1
    start alice near -w n1 --joulemark-output=near.h5
    start alice far -w n2 --joulemark-output=far.h5
    as_user ./burn n1 15
    as_user ./burn n2 5
    stop_jobs
    holds '.energy_quality == "estimated" and .energy_j < 45' show near.h5
    sums_hold near.h5
    is_alone far.h5 60
}

@test "a job's own socket, a stale one and a stale directory are no neighbours" {
    require_root
    local listen='import socket, subprocess, sys
server = socket.socket(socket.AF_UNIX)
server.bind(sys.argv[1])
server.listen()
subprocess.run(sys.argv[2:], check=True)'
    local stale=$CLUSTER_DIR/local/n1/slurmd/n1_9999.0
    on_node n1 /usr/bin/python3 -c "$listen" "$stale" true
    install -D -m 600 /dev/null "$(spool_of n1)/job-9999/presence"
    as_user srun -w n1 --joulemark /usr/bin/python3 -c "$listen" \
        "$WORKDIR/n1_9998.0" ./burn n1 12
    wait_for_empty_queue
    rm -rf "$stale" "$(spool_of n1)/job-9999"
    is_alone "$(the_report)" 144
}

@test "a program that the kernel will not count is billed all the same" {
    require_root
    install -m 711 /bin/bash unreadable
    sed -i "1s|.*|#!$WORKDIR/unreadable|" hold
    start bob asleep -w n1
    start alice busy -w n1 --joulemark-output=busy.h5
    as_user ./burn n1 40
    stop_jobs
    holds '.energy_j > 3' show busy.h5
}

@test "overlapping steps count once, and steps, ranks and phases add up" {
    build_program solver
    as_user sbatch --wait --joulemark -w n1 -n3 --wrap "
        srun --overlap -n1 ./hold asleep &
        srun --overlap -n1 bash -c 'until [[ -e stop ]]; do
            ./burn n1 1; echo >>rounds; done' &
        until [ -e rounds ]; do sleep 0.1; done
        srun --overlap -n2 --mpi=pmix $PROGRAMS/solver 20
        touch stop; wait; sleep 0.2"
    wait_for_empty_queue
    is_alone "$(the_report)" $((12 * $(wc -l <rounds)))
    sums_hold "$(the_report)"
    holds 'map(select(.remainder | not)) | length > 1 and any(.energy_j > 0)' \
        energy --by-phase "$(the_report)"
    holds 'map(select(.mpi_energy_j)) | .[:2]
        | all(.mpi_energy_j > 0 and .mpi_energy_j <= .energy_j)' \
        energy --by-rank "$(the_report)"
}

@test "a node or a stretch that was not measured makes the total partial" {
    rm -r n2/sys
    as_user srun --joulemark-output=node.h5 -N2 \
        bash -c '[[ $SLURMD_NODENAME == n2 ]] || ./burn n1 3'
    holds '.energy_partial' show node.h5
    holds '.[-1] | .node == "n2" and .job_j == null and .quality == "missing"' \
        energy node.h5
    as_user sbatch --wait -w n1 --wrap 'srun --joulemark ./burn n1 3
        ./burn n1 10; srun --joulemark ./burn n1 3'
    wait_for_empty_queue
    holds "$NEAR"' .energy_partial and (.energy_j | near(72))' \
        show "$(the_report)"
    holds 'all(.unmeasured_s >= 1)' energy "$(the_report)"
}
