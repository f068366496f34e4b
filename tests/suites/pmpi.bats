#!/usr/bin/env bats
# The preloaded library, in real programs under `joulemark run`.

load ../lib/helpers
load ../lib/pmpi
load ../lib/report

setup() { enter_workdir; }

# Reads C, and prints the name and parameter count of each MPI function.
parameter_counts() {
    tr '\n' ' ' | grep -oE '\bint +MPI_\w+ *\([^()]*\)' |
        awk -F '[ (]+' '{ print $2, /\(void\)/ ? 0 : gsub(/,/, ",") + 1 }' |
        sort -u -k 1b,1
}

@test "each wrapper has as many parameters as each mpi.h gives it" {
    awk -f "$SOURCE_DIR/pmpi/wrappers.awk" "$SOURCE_DIR/pmpi/calls.txt" |
        cc -E -P -I"$SOURCE_DIR" -I"$SOURCE_DIR/include" -x c - |
        parameter_counts >ours
    for compiler in mpicc.openmpi mpicc.mpich; do
        "$compiler" -E -x c - <<<'#include <mpi.h>' | parameter_counts >theirs
        join ours theirs >both
        (($(wc -l <both) > 170))
        run -1 grep -vE ' ([0-9]+) \1$' both
    done
    # MPICH has all of MPI-4.0, which leaves what 4.1 added.
    run -1 grep -vE '_(i?flush|detach_buffer|get_status_)' \
        < <(join -v 1 ours theirs)
}

@test "LAMMPS gives mpiP's counts, and phases that the ranks agree on" {
    install -m 644 "$TESTS_DIR/data/melt.in" .
    profile mpirun.openmpi -np 2 lmp -in melt.in -log none
    assert_calls <<<$'0,MPI_Send,410,9048880\n1,MPI_Send,410,9045192'
    for call in Irecv,410 Wait,410 Allreduce,75 Bcast,32 Sendrecv,18 \
        Barrier,5 Reduce,3 Scan,1; do
        [[ $(grep -c ",MPI_$call," calls.csv) == 2 ]]
    done
    holds 'all(.ranks == 2 and .automatic) and any(.repeats == 3 and
        (.phase | startswith("LAMMPS_NS::Thermo::lost_check+")))' phases r.h5
    joulemark ranks --json r.h5 >ranks.json
    joulemark phases --by-rank --json r.h5 | jq -e --slurpfile ranks ranks.json '
        group_by(.rank) | (map(map([.phase, .count])) | .[0] == .[1]) and
        all((map(.time_s) | add) / $ranks[0][.[0].rank].elapsed_s |
            . > 0.99 and . < 1.01)'
}

assert_traffic() {
    rows_are "0,1,3,60 0,2,4,2400 1,0,4,2400 1,2,3,60 2,0,3,60 2,1,4,2400" \
        rank,peer,count,bytes peers
    rows_are "0,0,3 256,511,6 32,63,3 512,1023,6 8,15,3" \
        min_bytes,max_bytes,count sizes
}

@test "bytes are exact under Open MPI, and ROMIO's own calls are not counted" {
    build_program every_rule
    profile_mpi openmpi -np 3 --mca io ^ompio "$PROGRAMS/every_rule" >expected
    assert_calls <expected
    assert_traffic
}

@test "bytes are exact under MPICH" {
    compile mpicc.mpich every_rule.c every_rule
    profile_mpi mpich -np 3 ./every_rule >expected
    assert_calls <expected
    assert_traffic
}

@test "sessions, large counts and the newer persistent calls are counted" {
    compile mpicc.mpich newer_calls.c newer_calls
    profile_mpi mpich -np 2 ./newer_calls >expected
    assert_calls <expected
    rows_are "0,1,2,44 1,0,1,12" rank,peer,count,bytes peers
}

@test "each Fortran binding of each MPI is counted once, with its callers" {
    for mpi in openmpi mpich; do
        for binding in 77 90 2008; do
            compile "mpif90.$mpi" every_binding.F90 program -DBINDING="$binding" \
                -fallow-argument-mismatch -w -O0
            profile_mpi "$mpi" -np 2 ./program
            rows_are "$(echo MPI_Allgather,2,8 MPI_Allreduce,6,24 \
                MPI_{Barrier,Finalize,Init,Iprobe},2,0 MPI_Irecv,6,0 \
                MPI_Send,6,120 MPI_Wait,6,0)" call,count,bytes calls
            holds 'any(.repeats == 3 and (.phase | test("^sum_in_place")))
                and (map(select(.phase | test("^MAIN__"))) | length) == 3' \
                phases r.h5
        done
    done
}

@test "a repeated MPI_Sendrecv books its message to the receiver" {
    build_program shifts
    profile_mpi openmpi -np 3 "$PROGRAMS/shifts"
    rows_are "0,1,20,80 1,2,20,80 2,0,20,80" rank,peer,count,bytes peers
}

@test "counting goes on after an exception has left MPI" {
    compile mpicxx.openmpi throws.cc throws -DOMPI_SKIP_MPICXX
    profile_mpi openmpi -np 1 ./throws
    assert_calls <<<$'0,MPI_Bcast,10,36\n0,MPI_Allreduce,10,40'
}

@test "mpi4py is counted" {
    install -m 644 "$TESTS_DIR/programs/ring.py" .
    profile_mpi openmpi -np 2 /usr/bin/python3 ring.py
    printf '%s\n' {0,1},MPI_{Isend\,3\,96,Recv\,3\,0,Allreduce\,1\,32} | assert_calls
}

@test "two programs of one world are counted" {
    compile mpicc.openmpi rank_sum.c first
    compile mpicc.openmpi rank_sum.c second -O2
    profile_mpi openmpi -np 1 ./first : -np 1 ./second
    assert_calls <<<$'0,MPI_Finalize,1,0\n1,MPI_Finalize,1,0'
    holds 'map(.world) | unique | length == 1' ranks r.h5
}

@test "a static MPI is reported as not seen, and a plain program is not" {
    read -ra libraries < <(pkg-config --static --libs mpich | sed 's/-lmpich/-l:libmpich.a/')
    read -ra flags < <(pkg-config --cflags mpich)
    compile cc rank_sum.c static "${flags[@]}" "${libraries[@]}" -lm
    profile_mpi mpich -np 2 ./static
    holds 'all(.mpi_s == null)' ranks r.h5
    column r.h5 notes/cause | grep 'linked statically'
    # MPICH's launcher can die of SIGPIPE if its ranks end at once.
    profile_mpi mpich -np 2 sleep 1
    run -1 grep MPI < <(column r.h5 notes/cause)
}

@test "a weak reference finds no function that MPI lacks" {
    compile cc probes_weakly.c without
    [[ $(profile ./without) == "done" ]]
    compile mpicc.openmpi probes_weakly.c with -Wl,--no-as-needed
    [[ $(profile_mpi openmpi -np 1 ./with) == "done" ]]
    assert_calls <<<0,MPI_Finalize,1,0
}

@test "an MPI that is loaded with RTLD_LOCAL is found" {
    compile cc load_locally.c load_locally -ldl
    compile mpicc.openmpi every_rule.c module.so -shared -fPIC
    profile mpirun.openmpi -np 3 ./load_locally ./module.so >expected
    assert_calls <expected
}

@test "an MPI with an unknown ABI gets counts, and no bytes" {
    compile cc unknown_mpi.c libunknown.so -shared -fPIC -DLIBRARY
    compile cc unknown_mpi.c unknown_mpi "$PWD/libunknown.so"
    profile env PMI_RANK=0 PMI_SIZE=1 ./unknown_mpi
    assert_calls <<<0,MPI_Send,1,
}

@test "another tool and ours both see each call once, in either order" {
    compile mpicc.openmpi other_tool.c tool.so -shared -fPIC
    compile mpicc.openmpi ends_badly.c program
    for order in "$PRELOAD:$PWD/tool.so" "$PWD/tool.so:$PRELOAD"; do
        run ! profile_mpi openmpi -np 1 env LD_PRELOAD="$order" ./program signal
        [[ $(grep -c 'other tool saw MPI_Barrier' <<<"$output") == 2 ]]
        assert_calls <<<0,MPI_Barrier,2,0
    done
}

@test "MPI_Abort and SIGTERM leave all counts, and the phase" {
    compile mpicc.openmpi ends_badly.c program
    for ending in abort signal; do
        run ! profile_mpi openmpi -np 1 ./program "$ending"
        assert_calls <<<0,MPI_Barrier,2,0
        rows_are "after take_step" last_phase ranks
    done
}

@test "threads are counted exactly, and a forked child not at all" {
    build_program thread_calls -pthread
    profile mpirun.openmpi -np 1 --bind-to none "$PROGRAMS/thread_calls"
    assert_calls <<<$'0,MPI_Iprobe,200000,0\n0,MPI_Send,200000,0'
    assert_calls <<<$'0,MPI_Irecv,800,0\n0,MPI_Ssend,800,3200'
    rows_are 0,800,3200 peer,count,bytes peers
    [[ $(rows phase,count phases --by-rank) == threads,1 ]]
}

@test "a rank that is killed leaves its last call, peer and phase" {
    build_program dies_waiting
    run ! profile mpirun.openmpi -np 2 "$PROGRAMS/dies_waiting"
    rows rank,last_call,last_peer,last_phase ranks |
        grep -x 0,MPI_Recv,1,solve/halo
}

@test "a program without MPI has phases, and runs alone too" {
    read -ra flags < <(pkg-config --cflags --libs joulemark)
    compile cc only_phases.c only_phases "${flags[@]}"
    [[ $(./only_phases 2>&1) == "done" ]]
    [[ $(profile ./only_phases) == "done" ]]
    [[ $(rows phase,count phases --by-rank | xargs) == "outer,3 outer/inner,3" ]]
}

@test "without its collector a program runs as ever, and silently" {
    build_program thread_calls -pthread
    run -0 as_user mpirun.openmpi -np 1 env LD_PRELOAD="$PRELOAD" \
        JOULEMARK_SOCKET="$PWD/absent" "$PROGRAMS/thread_calls"
    [[ -z $output ]]
}
