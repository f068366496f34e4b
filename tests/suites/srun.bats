#!/usr/bin/env bats
# srun --joulemark on two nodes, as an ordinary user.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/powercap

setup_file() { cluster_start; }
teardown_file() { cluster_stop; }
setup() { enter_workdir && write_config; }
teardown() { cluster_settle; }

@test "unmodified LAMMPS gives exact counts and bytes, in a report of the user's" {
    cp "$TESTS_DIR/data/melt.in" .
    run --separate-stderr -0 as_user bash -c 'umask 027
        srun --joulemark --mpi=pmix -N2 -n2 lmp -in melt.in -log none &&
        stat -c "%a %u" joulemark-*.h5 >seen && echo "640 $UID" >expected'
    diff expected seen
    report=$(the_report)
    [[ ${stderr_lines[-1]} == "$WORKDIR/${report#./}" ]]
    ((${#stderr_lines[@]} <= 12))
    for rank in 0 1; do
        holds "map(select(.rank == $rank) | {(.call): .count}) | add |"'
            [.MPI_Send, .MPI_Irecv, .MPI_Wait, .MPI_Allreduce, .MPI_Bcast,
             .MPI_Sendrecv, .MPI_Barrier, .MPI_Reduce, .MPI_Scan]
            == [410, 410, 410, 75, 32, 18, 5, 3, 1]' calls --by-rank "$report"
    done
    holds 'map(select(.call == "MPI_Send") | [.rank, .bytes])
        == [[0, 9048880], [1, 9045192]]' calls --by-rank "$report"
    holds '.complete and .state == "COMPLETED" and .nodes == 2 and .job_id > 0
        and .command == "lmp -in melt.in -log none"' show "$report"
    h5dump "$report" >/dev/null
    [[ $(column "$report" nodes/name) == '["n1", "n2"]' ]]
    wait_until leaves_nothing_behind
}

@test "standard output and exit status are the same with and without the flag" {
    job=(-N2 -n2 bash -c '((SLURM_PROCID)) && exit 7; printf "a\0b\n"; cat')
    run -7 as_user bash -c 'echo in | srun "$@" >plain' - "${job[@]}"
    run -7 as_user bash -c 'echo in | srun --joulemark "$@" >profiled' - "${job[@]}"
    grep -qa in plain
    cmp plain profiled
    holds '.state == "FAILED" and .exit_code == 7 and .complete' show "$(the_report)"
}

@test "a program without MPI gets CPU time, peak memory, binding and counters" {
    cpu=$(taskset -cp $$ | sed 's/.*[ ,-]//')
    as_user srun --joulemark --joulemark-events=minor-faults -N2 -n2 \
        taskset -c "$cpu" /usr/bin/python3 -c 'import time
held = bytearray(b"x") * (100 << 20)
while time.process_time() < 0.5: pass
time.sleep(1.5)'
    report=$(the_report)
    holds "length == 2 and all(.cpu_s > 0.45 and .mpi_s == null
        and .peak_rss_bytes > 100e6 and .peak_rss_bytes < 150e6
        and .cpu_list == \"$cpu\")" ranks "$report"
    column "$report" cpus/busy_s | jq -e 'add > 0.5'
    require_root "to count events whatever perf_event_paranoid is"
    column "$report" events/name |
        jq -e 'contains(["page_faults", "context_switches", "minor-faults"])'
    column "$report" events/value | jq -e 'max > 50'
}

@test "without the flag, or with off, nothing happens" {
    for flag in -N2 --joulemark=off; do
        run -0 as_user srun --quiet -N2 "$flag" bash -c 'echo -n "$JOULEMARK_SOCKET$LD_PRELOAD"'
        [[ -z $output ]]
    done
    wait_for_empty_queue
    [[ -z $(ls -A) ]]
    leaves_nothing_behind
}

@test "a bad value is refused before anything is launched" {
    for case in "=maybe:on, energy or off" "-interval=fast:500ms" \
        "-interval=0:out of range" "-scope=node:task or cpu" \
        "-output=%q.h5:%j %x %u %A %a" "-events=cpu/event=1:closing slash"; do
        run ! as_user srun "--joulemark${case%%:*}" touch launched
        [[ $output == *"--joulemark${case%%=*}: "*"${case#*:}"* ]]
    done
    [[ -z $(ls -A) ]]
}

@test "the user's LD_PRELOAD is kept, and ours is added once" {
    ours=$JOULEMARK_PREFIX/lib/joulemark/libjoulemark-pmpi.so
    run --separate-stderr -0 as_user srun --joulemark \
        --export=ALL,LD_PRELOAD=libm.so.6 \
        srun --overlap --export=ALL --joulemark printenv LD_PRELOAD
    [[ $output == "$ours:libm.so.6" ]]
}

@test "the level energy has no preload" {
    run --separate-stderr -1 as_user srun --joulemark=ENERGY printenv LD_PRELOAD
    [[ -z $output ]]
    holds '.complete' show "$(the_report)"
}

@test "the output path takes Slurm's patterns, and a directory" {
    as_user srun -N2 -J 'a b/c' --joulemark-output='new/%x-%%-%6j.h5' true
    ls new/a\ b_c-%-0000??.h5
    as_user srun -N2 --joulemark-output=new true
    holds '.nodes == 2' show "$(the_report new)"
    wait_until leaves_nothing_behind
}

@test "an unknown event and too short an interval each give one warning" {
    run --separate-stderr -0 as_user srun -N2 --joulemark-events=no_such_event true
    warns_once no_such_event
    write_config "min_interval = 2s"
    run --separate-stderr -0 as_user srun -N2 --joulemark-interval=500ms \
        --joulemark-output=r.h5 true
    warns_once "minimum of 2 s"
    holds 'all(.interval_s == 2)' nodes r.h5
}

@test "energy is right across wraps, and a part is not added to its whole" {
    for node in n1 n2; do
        make_zone "$node" intel-rapl:0 package-0
        make_zone "$node" intel-rapl:0:0 core
        make_zone "$node" intel-rapl:0:1 dram
        make_zone "$node" intel-rapl-mmio:0 package-0
    done
    make_burner
    write_config "sysroot = $WORKDIR/%n"
    # Each package wraps three times between two samples.
    run --separate-stderr -0 as_user srun -N2 --joulemark-interval=1min \
        bash -c './burn $SLURMD_NODENAME 25'
    never_warns
    [[ $stderr == *"600 J"* && $stderr == *sysroot* ]]
    wait_for_empty_queue
    holds '(.energy_j - 600 | fabs) < 0.01 and .energy_quality == "measured"
        and .energy_covers == "package+dram"' show "$(the_report)"
    holds 'map(select(.node == "n2") | [.domain, (.meter_j | round), .source])
        | sort == [["core", 150, "powercap"], ["dram", 50, "powercap"],
                   ["package", 250, "powercap"]]' energy "$(the_report)"
}

@test "with no meter, one line says that energy is missing, why, and the remedy" {
    mkdir empty
    write_config "sysroot = $WORKDIR/empty"
    run --separate-stderr -0 as_user srun -N2 --joulemark true
    [[ $(grep -ci energy <<<"$stderr") == 1 && $stderr != *"0 J"* ]]
    grep -E 'missing.*no energy meter.*modprobe' <<<"$stderr"
    holds '.energy_j == null and .energy_quality == "missing"' show "$(the_report)"
}

static_note_is_out() {
    has_checkpoint_with n1 'linked statically'
}

@test "a step of a static program says that its MPI was not seen" {
    cc -static -o static "$TESTS_DIR/programs/waits_for_file.c"
    as_user srun --joulemark -n2 ./static enough 3>&- &
    wait_until static_note_is_out
    touch enough
    wait $!
    column "$(the_report)" notes/cause | grep 'linked statically'
}
