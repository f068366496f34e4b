#!/usr/bin/env bats
# Events by CPU, the site's rules for events, and the commands about counters.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/machine

setup_file() { machine_cluster_start; }
teardown_file() { cluster_stop; }
setup() {
    enter_workdir
    write_config
}
teardown() { cluster_settle; }

holds() {
    local json
    json=$(cat)
    jq -e "$1" <<<"$json" || { echo "$json" && false; }
}

# check_says CHECK STATUS [TEXT]: $output, doctor's JSON, has such a line.
check_says() {
    holds "any(.check == \"$1\" and .status == \"$2\"
        and (.detail + .remedy | contains(\"${3:-}\")))" <<<"$output"
}

doctor_on_node() {
    run --separate-stderr as_user srun "$JOULEMARK_PREFIX/bin/joulemark" doctor --json
}

# A Slurm set-up of the test's own, with these lines in plugstack.conf, and
# PROLOG_FLAGS in slurm.conf.
doctor_with_plugstack() {
    printf '%s\n' ClusterName=own SlurmctldHost=localhost \
        "PrologFlags=${PROLOG_FLAGS:-Alloc}" >slurm.conf
    printf '%s\n' "$@" >plugstack.conf
    run --separate-stderr env SLURM_CONF="$PWD/slurm.conf" joulemark doctor --json
}

@test "on the real kernel, load that is pinned to one CPU appears on that CPU alone" {
    require_root "to count whole CPUs"
    read -r -a cpus < <(/usr/bin/python3 -ISc 'import os; print(*sorted(os.sched_getaffinity(0)))')
    ((${#cpus[@]} > 1)) || skip "it needs two CPUs"
    # Other programs fault too, so the load must be over before they make as many.
    first=(chrt --fifo 1)
    "${first[@]}" true || first=(nice -n -20)
    "${first[@]}" joulemark run -o load.h5 --scope=cpu --events=cpu-clock -- taskset -c "${cpus[1]}" \
        /usr/bin/python3 -ISc '
import mmap
pages = mmap.mmap(-1, 256 * mmap.PAGESIZE, mmap.MAP_PRIVATE)
for _ in range(2000):
    pages[::mmap.PAGESIZE] = bytes(256)
    pages.madvise(mmap.MADV_DONTNEED)'
    joulemark counters --by-cpu --json load.h5 | tee counts |
        holds "map(select(.event == \"page_faults\")) | length == ${#cpus[@]}
            and (max_by(.value) | .cpu == ${cpus[1]} and .value >= 512000)"
    holds "any(.event == \"cpu-clock\" and .cpu == ${cpus[1]} and .value > 0 and .unit == \"s\")" <counts
}

@test "a step that ends before its first sample still has rows by CPU" {
    require_root "to count whole CPUs"
    as_user srun --joulemark-scope=cpu true
    shows 'map(select(.event == "page_faults") | .value) | add > 0' counters --by-cpu
}

@test "a node-wide event is the site's to allow, and never reaches the rank" {
    build_program only_phases
    use_machine zen3
    run --separate-stderr -0 as_user srun --joulemark-events=power/event=0x02/ true
    warns_once node_events
    shows 'length == 0' counters --by-cpu

    rm joulemark-*.h5
    write_config "sysroot = $MACHINE/root" "node_events = amd_l3, Power"
    as_user srun --joulemark-events=power/energy-pkg/ \
        "$MACHINE/control" work -- bash -c '"$0" && sleep 0.2' "$PROGRAMS/only_phases"
    shows 'length == 2 and all(.unit == "Joules" and .value > 20)' counters --by-cpu
    shows 'map(.event) | any(. == "cycles") and all(IN("power/energy-pkg/", "cpu_time") | not)' \
        counters --by-phase
}

@test "traffic shows sockets, channels, others' part and the share of the peak" {
    use_machine skylake-sp
    write_config "sysroot = $MACHINE/root" "[node]" "peak_bandwidth = 100 gb/s"
    as_user srun --joulemark bash -c '"$0" work seconds=0.1 cpus=0,1 read=6e10 foreign=1
        "$0" work seconds=0.1 cpus=0,1 read=2e10' "$MACHINE/control"
    shows '.[0] | (.read_bytes | near(4e9)) and (.job_bytes | near(1e9))
        and (.others_bytes | near(3e9))
        and (. as $row | .of_peak | near($row.mem_bw_bytes_per_s / 1e11))' traffic
    shows 'map(select(.socket == 0) | .total_bytes) | length > 1 and (add | near(4e9))' \
        traffic --by-channel
    shows 'any(.event == "dram_fill_bytes" and (.value | near(2e9)) and .coverage == 1)' \
        counters --by-rank
}

@test "a killed collector's resctrl groups are given back" {
    use_machine zen3 with=resctrl
    write_config "sysroot = $MACHINE/root" "resctrl = on"
    groups=$MACHINE/root/sys/fs/resctrl/mon_groups
    as_user srun --joulemark bash -c 'touch begun; until [[ -e done ]]; do sleep 0.1; done' 3>&- &
    wait_until test -e begun
    [[ $(ls "$groups") == joulemark-n1-* ]]
    on_node n1 bash -c 'for fd in /proc/[0-9]*/fd/*; do
        [[ $(readlink "$fd") == "$0"/job-* ]] && cut -d/ -f3 <<<"$fd"; done | sort -u |
        xargs kill -KILL' "$(spool_of n1)"
    touch "done"
    wait $!
    wait_for_empty_queue
    [[ -z $(ls "$groups") ]]
    shows '.complete | not' show
}

@test "events lists what the node counts, and with --all the rest" {
    run -0 on_machine zen3 -- joulemark events --sysroot machine/root --json
    holds 'any(.preset == "PAPI_L1_DCM" and .status == "works")
        and any(.name == "dram_fill_bytes" and .status == "default")
        and all(.preset != "PAPI_L3_TCM")' <<<"$output"
    rm -r machine
    run -0 on_machine icelake-sp -- joulemark events --all --sysroot machine/root --json
    holds 'any(.name == "OCR:READS_TO_CORE_DRAM")
        and any(.name == "power/energy-pkg/" and .status == "off")' <<<"$output"
    run -1 joulemark events --sysroot absent
    [[ $output == *"cannot open absent"* ]]
    [[ $(ldd "$JOULEMARK_PREFIX/bin/joulemark") != *libpfm* ]]
}

@test "on the real kernel, threads from before MPI_Init are counted under mpirun" {
    mpicc -fopenmp -xc -o early - <<'C'
#include <mpi.h>
#include <time.h>
int main(void) {
    volatile int started = 0;
    int level;
#pragma omp parallel num_threads(3)
    started = 1;
    MPI_Init_thread(0, 0, MPI_THREAD_FUNNELED, &level);
#pragma omp parallel num_threads(3)
    for (struct timespec used = {0}; used.tv_nsec < 3e8;)
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return MPI_Finalize();
}
C
    chmod 755 early
    as_user OMP_WAIT_POLICY=passive TMPDIR="$WORKDIR" "$JOULEMARK_PREFIX/bin/joulemark" run -o r.h5 -- \
        mpirun --oversubscribe --bind-to none -np 1 ./early
    joulemark ranks --json r.h5 | holds '.[0].cpu_s > 0.8'
}

@test "on the real kernel, the events of an unreadable program are missing, not zero" {
    require_root "to have a program that its user cannot read"
    install -m 711 /usr/bin/python3 hidden
    as_user srun --joulemark env PYTHONHOME=/usr ./hidden -Sc \
        'import time'$'\n''while time.process_time() < 0.6: pass'$'\n''time.sleep(4)'
    joulemark counters --json "$(the_report)" | holds 'length > 0 and all(.value == null)'
    joulemark ranks --json "$(the_report)" | holds '.[0].cpu_s > 0.5'
}

@test "doctor finds the plugin's own configuration, and says what only root may read" {
    require_root "to have a user who is not root"
    use_machine zen2 without=amd-uncore
    doctor_on_node
    check_says plugin works
    check_says configuration works "$CLUSTER_CONFIG"
    check_says core_events works
    check_says dram_traffic missing "modprobe amd-uncore"
    check_says energy root_only "srun --joulemark"
    check_says cpu_scope root_only perf_event_paranoid
}

@test "doctor names what is amiss in the set-up" {
    plugin=$JOULEMARK_PREFIX/lib/slurm/joulemark.so
    doctor_with_plugstack "# optional $plugin"
    check_says plugin missing "optional $plugin"
    ((status == 0))

    PROLOG_FLAGS=X11,RunInJob doctor_with_plugstack "# optional $plugin"
    check_says prolog wrong RunInJob

    printf '%s\n' 'const char plugin_name[] = "joulemark", plugin_type[] = "spank";' \
        'const unsigned plugin_version = 0x110b00;' | cc -shared -fPIC -xc -o joulemark.so -
    doctor_with_plugstack "optional $PWD/joulemark.so"
    check_says plugin wrong "another Slurm"

    mkdir -m 777 spool
    printf '%s\n' "[collect]" "spool = $PWD/spool" "[node]" "peak_bandwidth = 190" >site.conf
    doctor_with_plugstack "optional $plugin config=$PWD/site.conf"
    check_says configuration wrong "190 GB/s"
    check_says spool wrong "chmod 755"
    ((status == 1))
}

@test "doctor --validate passes the kernel's counters, and not ones that miscount" {
    run --separate-stderr -1 on_machine zen3 -- \
        machine/control work -- joulemark doctor --validate --sysroot machine/root --json
    check_says page_faults works
    check_says flops wrong
    check_says peak_bandwidth works GB/s
}

@test "doctor --validate sets the energy meters beside each other, and beside a load" {
    # This machine draws the same watts throughout, and perf reads half of them.
    run --separate-stderr -1 on_machine zen3 'power.0x02=package*2**31' -- \
        machine/control work seconds=600 -- joulemark doctor --validate --sysroot machine/root --json
    check_says energy_load wrong "package (powercap)"
    check_says energy_sources wrong "and package (perf)"
}

@test "doctor names the networks and file systems that it can read, also in a capture" {
    port=root/sys/class/infiniband/mlx5_0/ports/1/counters
    mkdir -p "$port" root/proc/fs/lustre/llite/scratch
    echo 5 | tee "$port"/port_{rcv,xmit}_data
    echo 'read_bytes 2 samples [bytes] 10 20 30' >root/proc/fs/lustre/llite/scratch/stats
    joulemark doctor --capture node --sysroot root
    run --separate-stderr joulemark doctor --sysroot node --json
    check_says io_traffic works "infiniband, lustre"
}

@test "a capture is a sysroot, packed and unpacked" {
    on_machine cray-gpu -- joulemark doctor --capture node --sysroot machine/root
    mkdir unpacked
    tar -xf node.tar.gz -C unpacked
    diff -r node unpacked/node
    diff -r node/sys/cray machine/root/sys/cray --brief | (! grep '^Only')
    for root in node machine/root; do
        joulemark events --all --sysroot "$root" --format=name --csv >"${root##*/}.csv"
    done
    diff node.csv root.csv
    run -1 joulemark doctor --capture node
    [[ $output == *exists* ]]
}

@test "a capture keeps a device's address, and says what it could not do" {
    hwmon=root/sys/class/hwmon/hwmon0 device=root/sys/devices/pci0000:00/0000:c1:00.0
    mkdir -p "$hwmon" "$device"
    echo amdgpu >"$hwmon/name"
    echo 0x740f >"$device/device"
    ln -s ../../../devices/pci0000:00/0000:c1:00.0 "$hwmon/device"
    install -m 0 /dev/null "$hwmon/energy1_input"
    run --separate-stderr as_user joulemark doctor --capture node.tgz --sysroot root --json
    check_says capture works node.tgz
    check_says capture missing "1 more files could not be read"
    [[ $(realpath "node/${hwmon#root/}/device") == "$PWD"/node/*/0000:c1:00.0 ]]
    [[ $(<"node/${hwmon#root/}/device/device") == 0x740f ]]

    run -1 joulemark doctor --capture absent/node --sysroot root
    [[ $output == *"cannot make absent/node"* ]]
    run -1 env PATH=/absent "$JOULEMARK_PREFIX/bin/joulemark" doctor --capture bare --sysroot root
    [[ $output == *"bare is complete, but tar could not pack it"* ]]
}

@test "doctor names a plugin that Slurm cannot find or load" {
    doctor_with_plugstack "optional $PWD/joulemark.so"
    check_says plugin wrong "cannot read $PWD/joulemark.so"
    echo text >joulemark.so
    doctor_with_plugstack "optional $PWD/joulemark.so"
    check_says plugin wrong "srun does not load"
    run --separate-stderr env PATH=/absent SLURM_CONF="$PWD/slurm.conf" \
        "$JOULEMARK_PREFIX/bin/joulemark" doctor --json
    check_says plugin missing "there is no srun"
    run --separate-stderr env SLURM_CONF=/absent joulemark doctor --json
    check_says plugin missing "no slurm.conf"
}

@test "doctor names a spool, a sysroot and a configuration that cannot serve" {
    line="optional $JOULEMARK_PREFIX/lib/slurm/joulemark.so config=$PWD/site.conf"
    printf '%s\n' "[collect]" "spool = $PWD/closed/spool" "sysroot = $PWD/absent" >site.conf
    touch closed
    doctor_with_plugstack "$line"
    check_says spool wrong "$PWD/closed is not a directory"
    check_says sysroot wrong "$PWD/absent"
    rm closed && mkdir -m 700 closed
    doctor_with_plugstack "$line"
    check_says spool wrong "chmod o+x $PWD/closed"
    chmod 666 site.conf
    doctor_with_plugstack "$line"
    check_says configuration wrong "chmod 644 $PWD/site.conf"
}

@test "a job is told that others took its memory bandwidth, but not who they are" {
    require_root "to have two users"
    use_machine skylake-sp
    write_config "sysroot = $MACHINE/root" "[node]" "peak_bandwidth = 100 MB/s" \
        "[findings]" "min_run = 0s"
    as_user srun -n1 --joulemark bash -c '"$0" work seconds=0.1 cpus=0,1 read=2e11
        touch begun; until [[ -e done ]]; do sleep 0.1; done' "$MACHINE/control" 3>&- &
    wait_until test -e begun
    as_other_user srun -n1 -J secret bash -c '"$0" work seconds=0.1 cpus=0,1 read=6e11
        sleep 2' "$MACHINE/control"
    touch "done"
    wait $!
    JOULEMARK_CONF=$CLUSTER_CONFIG shows 'map(select(.rule == "bandwidth_saturation"))
        | length == 1 and (.[0].message | startswith("other jobs caused 75% of the memory traffic"))
        and (.[0].evidence | contains("cost this job up to"))' findings
    JOULEMARK_CONF=$CLUSTER_CONFIG run -0 joulemark show --all "$(the_report)"
    [[ $output == *"other jobs caused"* ]]
    run ! grep -wE 'secret|bob' <<<"$output"
}

@test "jobs that take turns on the memory controllers each count all the traffic" {
    use_machine icelake-sp
    # A channel has four counters, and each job takes two.
    for job in 1 2 3; do
        as_user srun -n1 --joulemark-output="joulemark-$job.h5" bash -c \
            'touch "begun-$0"; until [[ -e done ]]; do sleep 0.1; done' "$job" 3>&- &
        jobs+=($!)
        wait_until test -e "begun-$job"
    done
    "$MACHINE/control" work seconds=0.1 cpus=0 read=6e10 foreign=1
    touch "done"
    wait "${jobs[@]}"
    for job in 1 2 3; do
        joulemark traffic --json "joulemark-$job.h5" |
            agrees '.[0] | (.read_bytes | near(6e9)) and .quality == "scaled"'
    done
}
