#!/usr/bin/env bats
# The installed product on each simulated machine, as an ordinary user.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/machine

setup_file() { machine_cluster_start; }
teardown_file() { cluster_stop; }
setup() { enter_workdir; }
teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || grep refused "$MACHINE/log" | head
    cluster_settle
}

# Four ranks, bound in turn to the first two real CPUs, which as a rule are two
# sockets. The words go to each rank's work.
profile_ranks() {
    cat >rank <<'SCRIPT'
#!/bin/bash
gigabytes=(1 27 3 9)
read -r -a cpus < <(/usr/bin/python3 -ISc 'import os; print(*sorted(os.sched_getaffinity(0))[:2])')
rate=${gigabytes[SLURM_PROCID]}
exec taskset -c "${cpus[SLURM_PROCID % ${#cpus[@]}]}" "$MACHINE/control" work \
    read="${rate}e9" write="$((rate * 4))e8" flops=2e10 "$@"
SCRIPT
    chmod 755 rank
    run --separate-stderr -0 as_user srun --exclusive -n4 --joulemark ./rank "$@"
    echo "$stderr"
    never_warns
}

# Each described meter is there once, and the job's total is that of DOMAINS.
energy_is_known() {
    shows 'map([.domain, .index]) | sort
        == ([$known.joules | to_entries[] | [.key] + (.value | keys[] | [.])] | sort)' energy
    shows 'all(. as $meter | .meter_j | near($known.joules[$meter.domain][$meter.index]))' energy
    shows '.energy_quality == "measured" and (.energy_partial | not)
        and (.energy_j | near([$known.joules['"$1"'][]] | add))' show
}

# For each socket, in its own meters and as the sum of its channels.
traffic_is_known() {
    rows meters | agrees '
        def sum($socket; kinds): map(select(.index == $socket and IN(.kind; kinds)) | .total) | add // 0;
        . as $all | all($known.read_bytes | keys[]; . as $s
            | ($known.read_bytes[$s]) as $read | ($known.write_bytes[$s]) as $write
            | $all | map(select(.channel == -1))
            | (sum($s; "bytes", "read_bytes", "write_bytes") | near($read + $write))
              and (sum($s; "bytes") > 0 or (sum($s; "read_bytes") | near($read))))'
}

# A rank's bandwidth is over its whole life, of which its work is one second.
ranks_are_known() {
    shows 'map(.rank) == [0, 2, 3, 1] and all(.[]; . as $rank
        | .mem_bw_bytes_per_s * .elapsed_s | near([1, 27, 3, 9][$rank.rank] * 1.4e9; 0.05))' \
        ranks --sort mem_bw_bytes_per_s
}

cores_are_known() {
    rows ranks | agrees 'all(.ipc | near(1.6))'
}

# machine_is_right DOMAINS MACHINE [SETTING...]
machine_is_right() {
    use_machine "${@:2}"
    profile_ranks
    energy_is_known "$1"
    traffic_is_known
    ranks_are_known
    cores_are_known
}

@test "Zen2: energy, DRAM traffic and each rank's bandwidth" {
    machine_is_right '"package"' zen2
}

@test "Zen3, whose eight channels share four counters" {
    machine_is_right '"package"' zen3
    rows meters | agrees 'map(select(.kind | endswith("bytes")) | .quality) | unique == ["scaled"]'
}

@test "Zen4, whose fabric and controllers see the same traffic" {
    machine_is_right '"package"' zen4
}

@test "Zen4 on a kernel without amd_umc, and with a power PMU for each CCD" {
    machine_is_right '"package"' zen4 amd_umc.copies=0 power.cpumask=0,1,16,17
}

@test "Zen5" {
    machine_is_right '"package"' zen5
}

@test "Skylake-SP, through powercap alone" {
    machine_is_right '"package", "dram"' skylake-sp without=rapl
}

@test "Ice Lake-SP, whose free-running counters repeat the traffic" {
    machine_is_right '"package", "dram"' icelake-sp
}

@test "Sapphire Rapids, whose free-running counters are not traffic" {
    machine_is_right '"package", "dram"' sapphire-rapids
}

@test "Granite Rapids, with 512 threads of which some are offline" {
    machine_is_right '"package", "dram"' granite-rapids cores=128 offline=2-5,511
}

@test "a hybrid laptop, whose ranks move between large and small cores" {
    use_machine hybrid-laptop
    profile_ranks cpus=0,8,9
    energy_is_known '"node"'
    traffic_is_known
    ranks_are_known
    cores_are_known
}

@test "a Cray GPU node, whose node meter contains the others" {
    machine_is_right '"node"' cray-gpu
}

@test "MI300A on a Cray, whose accelerators are its packages" {
    on_machine cray-mi300a -- joulemark run -o r.h5 --sysroot machine/root machine/control work
    holds '(.energy_j - 1150 | fabs < 12) and .energy_covers == "node"' show r.h5
    holds 'map([.domain, .index]) | sort == [["node", 0], ["package", 0], ["package", 1]]' energy r.h5
}

@test "Xeon Max, with HBM, Intel's GPUs and an ACPI meter that lags" {
    use_machine xeon-max
    profile_ranks
    traffic_is_known
    ranks_are_known
    rm joulemark-*.h5
    # Without Slurm, the GPUs are the job's. Their threads get time to read them.
    on_machine xeon-max -- joulemark run -o r.h5 --sysroot machine/root \
        sh -c 'sleep 1; machine/control work; sleep 2'
    holds '(.energy_j - 1765 | fabs < 18) and .energy_covers == "package+dram+gpu"' show r.h5
}

@test "under mpirun a rank has one set of counters, and none takes turns" {
    use_machine zen4
    printf '%s\n' '#include <mpi.h>' '#include <stdlib.h>' \
        'int main(int n, char **words) { MPI_Init(0, 0); return system(words[1]) || MPI_Finalize(); }' |
        mpicc -xc -o rank -
    chmod 755 rank
    as_user srun --exclusive -n1 --joulemark env -u SLURM_JOBID mpirun --oversubscribe --bind-to none -np 2 \
        ./rank "$MACHINE/control work read=\$((2 + 6 * OMPI_COMM_WORLD_RANK))e9"
    rows rank_counters | agrees 'length > 8 and all(.quality == "measured")'
    rows ranks | agrees '(.[0].mem_bytes | near(2e9; 0.05)) and (.[1].mem_bytes | near(8e9; 0.05))'
}

@test "events=none leaves the hardware counters to another tool" {
    use_machine zen3
    as_user srun --joulemark-events=None "$MACHINE/control" work read=2e9
    run ! grep -E 'opened .* on cpu$' "$MACHINE/log"
    rows meters | agrees 'any(.kind == "energy" and .total > 0) and all(.kind != "bytes")'
    rows events | agrees 'any(.name == "page_faults") and all(.name != "cycles")'
    run ! as_user srun --joulemark-events=none,cycles true
    [[ $output == *"both none and events"* ]]
}

@test "Grace, whose gauges give watts and no joules" {
    use_machine grace
    profile_ranks
    shows 'map(select(.in_total)) | map([.domain, .index]) == [["package", 0], ["package", 1]]
        and all(. as $meter | .meter_j | near($known.watts.package[$meter.index] * $meter.measured_s))' energy
    shows '.energy_j >= ($known.joules.package | add) and (.energy_partial | not)' show
    traffic_is_known
    ranks_are_known
    cores_are_known
}

@test "joulemark run reads the same without Slurm" {
    on_machine sapphire-rapids -- joulemark run -o r.h5 --sysroot machine/root \
        machine/control work seconds=0.5 read=2e9
    holds '.energy_j - 205 | fabs < 2' show r.h5
    holds '.[0] | .mem_bw_bytes_per_s * .elapsed_s / 1e9 - 1 | fabs < 0.01' ranks r.h5
}
