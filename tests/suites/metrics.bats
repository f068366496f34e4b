#!/usr/bin/env bats
# The rows of the table of metrics, from the kernel to each view.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report
load ../lib/browser

setup() { enter_workdir; }

teardown() {
    [[ -z ${HAS_BROWSER:-} ]] || browser_stop
    [[ -z ${HAS_CLUSTER:-} ]] || cluster_stop
}

# put TEXT PATH: replace a file of the sysroot in one step.
put() {
    mkdir -p "root/${2%/*}" && echo "$1" >new && mv new "root/$2"
}

# put_traffic BYTES: so many have passed each way, times the factors below.
put_traffic() {
    local port=sys/class/infiniband/mlx5_0/ports/1/counters
    put $(($1 / 4)) "$port/port_rcv_data"
    put $((2 * $1 / 4)) "$port/port_xmit_data"
    put 1 sys/class/net/eth0/type
    put '' sys/class/net/eth0/device/vendor
    put $((10 * $1)) sys/class/net/eth0/statistics/rx_bytes
    put $((20 * $1)) sys/class/net/eth0/statistics/tx_bytes
    put "snapshot_time 1.0 secs.usecs"$'\n'"write_bytes 1 samples [bytes] 1 1 $((5 * $1))" \
        proc/fs/lustre/llite/scratch-ffff/stats
}

# The pauses keep the traffic clear of the first and the last sample.
run_with_traffic() {
    put_traffic 4000000
    export -f put put_traffic
    joulemark run --sysroot "$PWD/root" --interval 0.2 -o r.h5 -- \
        bash -c 'sleep 1 && put_traffic 5000000 && sleep 1'
}

@test "planted traffic reaches the report, nodes, series and the trace" {
    run_with_traffic
    [[ $(column r.h5 nodes/net_sent_bytes) == '[22000000.0]' ]]
    holds '.[0] | [.net_received_bytes, .net_sent_bytes, .fs_read_bytes, .fs_write_bytes]
        == [11e6, 22e6, 0, 5e6]' nodes r.h5
    holds 'map(select(.metric == "net_sent_bytes_per_s"))
        | length > 5 and (map(.elapsed_s) | . == unique) and all(.unit == "B/s")
        and .[0].value < 1 and any(.value > 1e6)' series r.h5
    holds 'map(select(.metric == "net_sent_bytes_per_s")) | group_by(.domain)
        | map([.[0].domain, (map(.value // 0) | add > 0)])
        == [["ethernet", true], ["infiniband", true]]' series r.h5 --by-meter
    joulemark export r.h5 | jq -e '.traceEvents
        | map(select(.ph == "C" and .args["B/s"] > 0).name) | unique | length == 5
        and any(. == "fs_write_bytes_per_s lustre 0")'
}

@test "the page draws the traffic, and its tables have the commands' figures" {
    HAS_BROWSER=1
    browser_start
    run_with_traffic
    joulemark html r.h5 -o r.html
    browser_open r.html
    [[ $(browser_text '#time .title') == *"Network traffic ("*"B/s)"*"File-system traffic ("* ]]
    [[ $(browser_text '#tables th') == *Threads* ]]
    browser_click '#tables .chooser button' Nodes
    [[ $(browser_text '#tables tbody') == *"10.5 MiB 21.0 MiB 0 B 4.77 MiB"* ]]
    browser_is_quiet
    local table
    for table in ranks nodes; do
        sed -n '/^<script id="data"/{n;p}' r.html | jq -e --arg table "$table" \
            --argjson rows "$(joulemark "$table" r.h5 --json)" \
            '.tables[$table].columns | length > 5 and all(.[0] | in($rows[0]))'
    done
}

@test "the collector's CPU time is its own, and not that of a child that it just forked" {
    joulemark run --interval 0.1 -o long.h5 -- sleep 2
    holds '.[0].collector_cpu_s > 0.001' nodes long.h5
}

put_memory() {
    put "$(printf '%s: %d kB\n' Cached 999999 AnonPages "$1" Shmem 24)" proc/meminfo
}

@test "a node's memory is a series, and its figure is the peak" {
    put_memory 1000
    export -f put put_memory
    joulemark run --sysroot "$PWD/root" --interval 0.2 -o r.h5 -- \
        bash -c 'sleep 1 && put_memory 3048 && sleep 1 && put_memory 2024 && sleep 1'
    holds '.[0].memory_peak_bytes == 3 * 1048576' nodes r.h5
    holds 'map(select(.metric == "memory_bytes").value // empty | . / 1048576 | round)
        | [first, max, last] == [1, 3, 2]' series r.h5
}

@test "a node without such devices has no traffic, which is not zero" {
    mkdir root
    joulemark run --sysroot "$PWD/root" -o r.h5 -- sleep 0.1
    holds '.[0] | .net_sent_bytes == null and .fs_read_bytes == null' nodes r.h5
}

@test "a series adds up to the meters, and takes the filters" {
    "$JOULEMARK_BUILD/tests/parts/generate" --traffic parts 3 2 2
    joulemark merge parts -o r.h5
    holds "map(select(.metric == \"power_w\") | .value * .duration_s) | add
        / $(joulemark show r.h5 --json | jq .energy_j) - 1 | fabs < 1e-5" series r.h5
    holds 'map(.node) | unique == ["n2"]' series r.h5 --node n2
    holds 'map(.metric) | any(. == "dram_read_bytes_per_s")' series r.h5
    joulemark series r.h5 --by-meter | fits_80_columns
}

@test "the released columns keep their places, and a report of format 1 lacks the new" {
    local old=$TESTS_DIR/data/format-1/report.h5
    [[ $(joulemark ranks "$old" --csv) == step,rank,node,elapsed_s,compute_s,mpi_s,mpi_share,\
mpi_setup_s,cpu_s,peak_rss_bytes,mem_bw_bytes_per_s,mem_bw_quality,energy_j,energy_quality,\
last_call,last_phase,last_peer,in_call_s,collectives,state,exit_code,signal,world,task,pid,\
package,cpu_list,wait_s,cpu_wait_s,overhead_s,clock_hz,ipc,* ]]
    [[ $(joulemark nodes "$old" --csv) == node,ranks,cpus,memory_limit_bytes,start_time_s,\
end_time_s,watched_s,energy_j,energy_quality,energy_partial,power_w,complete,interval_s,\
collector_cpu_s,cpu_model,* ]]
    holds 'all(has("threads") and .threads == null)' ranks "$old"
    holds 'any(.metric == "power_w" and .value > 100)' series "$old"
}

@test "a rank's threads include its children's" {
    joulemark run -o r.h5 -- /usr/bin/python3 -c 'import subprocess, threading, time
for _ in range(3): threading.Thread(target=time.sleep, args=(1.5,)).start()
subprocess.run(["sleep", "1.5"])'
    holds 'map(.threads) == [5]' ranks r.h5
}

@test "a rank's anonymous memory leaves out what it shares" {
    joulemark run -o r.h5 -- /usr/bin/python3 -c 'import mmap, time
own = b"x" * (64 << 20)
shared = mmap.mmap(-1, len(own))
shared.write(own)
time.sleep(2)'
    holds '.[0] | (.peak_anon_bytes / 1048576 | . > 64 and . < 96)
        and .peak_rss_bytes / 1048576 > 128' ranks r.h5
}

# What this machine's own ports have sent, by iproute2 and not by sysfs.
sent_bytes() {
    ip -d -s -j link | jq 'map(select(.link_type == "ether" and .parentdev).stats64.tx.bytes) | add'
}

@test "a job's nodes count this machine's real Ethernet ports" {
    local before
    before=$(sent_bytes)
    [[ $before != null ]] || skip "this machine has no physical Ethernet port"
    HAS_CLUSTER=1
    cluster_start
    write_config
    as_user srun --joulemark -N2 sleep 1
    wait_for_empty_queue
    holds "map(select(.metric == \"net_sent_bytes_per_s\" and .domain == \"ethernet\"))
        | (map(.node) | unique == [\"n1\", \"n2\"])" series "$(the_report)" --by-meter
    [[ -d /sys/class/infiniband ]] ||
        holds "all(.net_sent_bytes | . != null and . <= $(($(sent_bytes) - before)))" \
            nodes "$(the_report)"
}
