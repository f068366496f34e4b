#!/usr/bin/env bats
# What goes wrong with counters on real machines ends in the right figure or the
# right remedy, for an ordinary user.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/machine

setup_file() { machine_cluster_start; }
teardown_file() { cluster_stop; }
setup() { enter_workdir; }
teardown() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || rows notes
    cluster_settle
}

# profile [FLAG...] COMMAND...: one task, in which `work` plants work.
profile() {
    printf '#!/bin/sh\nexec "%s" work "$@"\n' "$MACHINE/control" >work
    chmod 755 work
    rm -f joulemark-*.h5
    run --separate-stderr -0 as_user srun --exclusive -n1 --joulemark "$@"
    echo "$stderr"
}

# says TEXT: standard input has it, perhaps broken across lines.
says() {
    tr -s ' \n' ' ' | grep -F -- "$1"
}

counted() {
    rows events | agrees "map(select(.name == \"$1\")) | length == 1 and (.[0].value | near($2))"
}

@test "Zen3's package energy is right where only perf's power PMU counts" {
    use_machine zen3 'fault=stuck:powercap-*'
    profile ./work seconds=0.5
    shows '(.energy_j | near(142.5)) and .energy_quality == "measured"' show
}

@test "Zen2's DRAM traffic asks for amd-uncore, and is right once that is loaded" {
    use_machine zen2 without=amd-uncore
    profile ./work seconds=0.5 read=8e9 write=2e9
    joulemark show "$(the_report)" | says "modprobe amd-uncore"
    rows meters | agrees 'all(.kind | endswith("bytes") | not)'
    rows ranks | agrees '.[0] | .mem_bw_method == "core_events" and .mem_bw_quality == "estimated"
        and (.mem_bytes | near(4e9; 0.05))'
    run as_user JOULEMARK_CONF="$CLUSTER_CONFIG" srun "$JOULEMARK_PREFIX/bin/joulemark" doctor
    says "modprobe amd-uncore" <<<"$output"

    use_machine zen2
    profile ./work seconds=0.5 read=8e9 write=2e9
    rows notes | agrees 'all(.topic != "bandwidth")'
    rows ranks | agrees '.[0].mem_bytes | near(5e9)'
}

@test "PAPI_L1_DCM counts on AMD, and an event that is lacking spares the rest" {
    use_machine zen3
    profile --joulemark-events=PAPI_L1_DCM,PAPI_TOT_INZ,PAPI_FP_OPS \
        ./work seconds=0.5 read=6.4e9 flops=2e10
    warns_once PAPI_TOT_INZ
    [[ $stderr == *PAPI_TOT_INS* ]]
    counted PAPI_L1_DCM 1e8
    counted PAPI_FP_OPS 1e10
}

@test "energy needs no sudo, and is sampled during one long computation" {
    use_machine skylake-sp
    profile --joulemark-interval=100ms ./work seconds=2
    shows '.energy_j | near(546)' show
    # Package 0 rises from 0 to 250 J.
    meter=$(rows meters | jq 'map([.kind, .domain, .index]) | index([["energy", "package", 0]])')
    rows meter_points | agrees "map(select(.meter_row == $meter and .total > 10 and .total < 200))
        | length >= 3"
}

@test "without Slurm, a user who may not read energy is told who may" {
    require_root "to own the meters"
    use_machine skylake-sp
    run --separate-stderr -0 as_user srun "$JOULEMARK_PREFIX/bin/joulemark" run \
        --sysroot "$MACHINE/root" "$MACHINE/control" work seconds=0.2
    says "srun --joulemark" <<<"$stderr"
    shows '.energy_j == null and .energy_quality == "missing"' show
}

@test "scope=cpu gives each CPU its own count, of whatever runs there" {
    taskset -c 0,1 grep -q 'allowed_list:.0-1$' /proc/self/status || skip "needs CPUs 0 and 1"
    use_machine zen3
    profile --joulemark-scope=cpu bash -c './work seconds=0.1 cpus=0 foreign=1
        ./work seconds=0.4 cpus=1'
    event=$(rows events | jq 'map(.name) | index("instructions")')
    rows cpu_counters | agrees "map(select(.event_row == $event and .cpu < 2)) | sort_by(.cpu)"'
        | length == 2 and (.[0].value | near(4e8)) and (.[1].value | near(1.6e9))'
}

@test "multiplexed events are scaled, and carry their coverage" {
    use_machine zen5
    profile --joulemark-events=cpu/event=0xc2/,cpu/event=0xc3/,cpu/event=0x43,umask=0x48/ \
        ./work seconds=0.5 read=6.4e9 flops=2e10
    counted cpu/event=0xc2/ 2e8
    counted cpu/event=0x43,umask=0x48/ 2e7
    counted instructions 2e9
    rows rank_counters | agrees 'map(select(.value | near(2e8))) | length == 1
        and all(.quality == "scaled" and .coverage > 0.2 and .coverage < 0.9)'
}

@test "FLOPs are right with each vendor's events" {
    for name in zen2 zen4 zen5 skylake-sp granite-rapids grace; do
        use_machine "$name"
        profile --joulemark-events=flops ./work seconds=0.1 flops=2e10
        counted flops 2e9
    done
}

@test "the amd_energy driver serves where there is no RAPL" {
    use_machine zen2 without=rapl,intel_rapl_msr with=amd_energy
    profile ./work seconds=0.5
    shows '.energy_j | near(135)' show
}

@test "traffic that is not the job's is not its ranks'" {
    for setting in with= with=resctrl; do
        use_machine icelake-sp "$setting"
        profile bash -c './work seconds=0.5 read=30e9 write=10e9 foreign=1 &
            ./work seconds=0.5 read=6e9 write=2e9; wait'
        rows ranks | agrees '.[0].mem_bytes | near(4e9; 0.05)'
    done
}

@test "an MPI rank's traffic falls in the phase that made it" {
    use_machine sapphire-rapids
    build_program planted_phases
    profile --mpi=pmix "$PROGRAMS/planted_phases" \
        stream './work seconds=0.5 read=20e9 write=8e9' \
        compute './work seconds=0.5 read=1e9 write=4e8'
    rows rank_phases | agrees 'map(.mem_bytes) | sort
        | length == 2 and (.[0] | near(7e8; 0.05)) and (.[1] | near(14e9; 0.05))'
}

@test "resctrl measures a rank's traffic, and gets its groups back" {
    use_machine zen4 with=resctrl
    # The other socket's counter stays "Unavailable".
    profile ./work seconds=0.5 cpus=0 read=2e9 write=6e9
    rows ranks | agrees '.[0] | .mem_bw_method == "mbm" and .mem_bw_quality == "measured"
        and (.mem_bytes | near(4e9))'
    wait_for_empty_queue
    [[ -z $(ls "$MACHINE/root/sys/fs/resctrl/mon_groups") ]]
}

@test "channels that do not exist and read 2^64 - 1 are left out" {
    use_machine skylake-sp uncore_imc.populated=4 'fault=ones:uncore_imc_[45]@*'
    profile ./work seconds=0.5 read=8e9 write=2e9
    rows meters | agrees 'map(select(.channel == -1 and (.kind | endswith("bytes"))) | .total)
        | add | near(5e9)'
    rows notes | agrees 'any(.cause | test("impossible"))'
}

# bad_counters_are_flagged KIND WORD SECONDS: after 0.3 s of the work, package 1's
# only energy counter goes wrong, and so does a channel of its memory.
bad_counters_are_flagged() {
    local module
    for module in "${@:4}"; do
        use_machine skylake-sp "without=$module" \
            "fault=$1:power@1:0.3,$1:powercap-package@1:0.3,$1:uncore_imc_2@1:0.3"
        profile --joulemark-interval=100ms ./work "seconds=$3" cpus=0,1 read=8e9
        shows '.energy_partial and (.energy_cause | test("'"$2"'"))
            and .energy_j < 1.01 * ([$known.joules[][]] | add)' show
        shows 'map(select(.domain == "package")) | sort_by(.index)
            | (.[0].meter_j | near($known.joules.package[0]))
            and (.[1].meter_j // 0) < 1.01 * $known.joules.package[1]
            and (.[1].meter_j // 0) >= 0 and .[1].measured_s < .[0].measured_s' energy
        rows meters | agrees 'map(select(.kind == "read_bytes" and .channel == -1)) | sort_by(.index)
            | (.[0].total | near($known.read_bytes[0]))
            and (.[1].total // 0) < 1.01 * $known.read_bytes[1]'
    done
}

@test "a counter that sticks is flagged" {
    bad_counters_are_flagged stuck 'stuck|still' 6 intel_rapl_msr
}

@test "a counter that runs backwards is flagged" {
    bad_counters_are_flagged backwards 'back|impossible' 1.2 rapl intel_rapl_msr
}

@test "a counter that vanishes is flagged" {
    bad_counters_are_flagged vanish 'vanish|read' 1.2 rapl intel_rapl_msr
}

@test "a counter that makes an impossible leap is flagged" {
    bad_counters_are_flagged leap 'back|impossible' 1.2 rapl intel_rapl_msr
}
