#!/usr/bin/env bats
# The preloaded library, in real programs under `joulemark run`.

load helpers

setup() {
    enter_workdir
    PRELOAD=$JOULEMARK_PREFIX/lib/joulemark/libjoulemark-pmpi.so
}

profile() {
    as_user joulemark run -o r.h5 -- "$@"
}

# rows COLUMNS COMMAND...: the report's table as sorted CSV, without its header.
rows() {
    joulemark "${@:2}" --csv --format "$1" r.h5 | tr -d '\r' | tail -n +2 | sort
}

# Fails, and prints them, if lines of standard input are not rows of calls.
assert_calls() {
    local expected
    expected=$(sort)
    [[ $expected ]]
    rows rank,call,count,bytes calls --by-rank >calls.csv
    run comm -23 - calls.csv <<<"$expected"
    [[ $status == 0 && -z $output ]]
}

# compile COMPILER NAME OUTPUT [FLAG...]
compile() {
    "$1" -std=c11 -D_GNU_SOURCE -o "$3" "$TESTS_DIR/programs/$2.c" "${@:4}"
    chmod 755 "$3"
}

# Reads C, and prints the name and parameter count of each MPI function.
parameter_counts() {
    tr '\n' ' ' | grep -oE '\bint +MPI_\w+ *\([^()]*\)' |
        awk -F '[ (]+' '{ print $2, /\(void\)/ ? 0 : gsub(/,/, ",") + 1 }' |
        sort -u
}

@test "the library needs only libc and exports only what it wraps" {
    run -0 readelf --dynamic "$PRELOAD"
    run -1 grep -vE '\[(lib(c|dl|pthread)\.so|ld-linux)' \
        < <(grep NEEDED <<<"$output")
    run -0 nm --dynamic --defined-only --format=just-symbols "$PRELOAD"
    run -1 grep -vE '^(P?MPI_|mpi_|joulemark_phase_|kokkosp_|_ZN6Kokkos|likwid_)' \
        <<<"$output"
}

@test "each wrapper has as many parameters as both mpi.h give it" {
    awk -f "$SOURCE_DIR/pmpi/wrappers.awk" "$SOURCE_DIR/pmpi/calls.txt" |
        parameter_counts >ours
    (($(wc -l <ours) > 150))
    for compiler in mpicc.openmpi mpicc.mpich; do
        "$compiler" -E -x c - <<<'#include <mpi.h>' | parameter_counts >theirs
        run -0 comm -23 ours theirs
        [[ -z $output ]]
    done
}

@test "LAMMPS gives the counts and bytes that mpiP does" {
    install -m 644 "$TESTS_DIR/data/melt.in" .
    profile mpirun.openmpi -np 2 lmp -in melt.in -log none
    assert_calls <<<$'0,MPI_Send,410,9048880\n1,MPI_Send,410,9045192'
    for call in Irecv,410 Wait,410 Allreduce,75 Bcast,32 Sendrecv,18 \
        Barrier,5 Reduce,3 Scan,1; do
        [[ $(grep -c ",MPI_$call," calls.csv) == 2 ]]
    done
}

@test "bytes are exact under Open MPI, and ROMIO's own calls are not counted" {
    build_program every_rule
    profile mpirun.openmpi -np 3 --mca io ^ompio "$PROGRAMS/every_rule" >expected
    assert_calls <expected
}

@test "bytes are exact under MPICH" {
    compile mpicc.mpich every_rule every_rule
    profile mpirun.mpich -launcher fork -hosts 127.0.0.1 -np 3 ./every_rule \
        >expected
    assert_calls <expected
}

@test "an MPI that is loaded with RTLD_LOCAL is found" {
    compile cc load_locally load_locally -ldl
    compile mpicc.openmpi every_rule module.so -shared -fPIC
    profile mpirun.openmpi -np 3 ./load_locally ./module.so >expected
    assert_calls <expected
}

@test "an MPI with an unknown ABI gets counts, and no bytes" {
    compile cc unknown_mpi libunknown.so -shared -fPIC -DLIBRARY
    compile cc unknown_mpi unknown_mpi "$PWD/libunknown.so"
    profile env PMI_RANK=0 PMI_SIZE=1 ./unknown_mpi
    assert_calls <<<0,MPI_Send,1,
}

@test "a tool that is preloaded after ours still sees the calls" {
    compile mpicc.openmpi other_tool tool.so -shared -fPIC
    install -m 644 "$TESTS_DIR/data/melt.in" .
    profile mpirun.openmpi -np 2 env LD_PRELOAD="$PRELOAD:$PWD/tool.so" \
        lmp -in melt.in -log none -screen none >seen
    [[ $(grep -c 'other tool saw MPI_Barrier' seen) == 10 ]]
    assert_calls <<<$'0,MPI_Barrier,5,0\n1,MPI_Barrier,5,0'
}

@test "threads are counted exactly, and a forked child not at all" {
    build_program thread_calls -pthread
    profile mpirun.openmpi -np 1 --bind-to none "$PROGRAMS/thread_calls"
    assert_calls <<<$'0,MPI_Iprobe,200000,0\n0,MPI_Send,200000,0'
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
    compile cc only_phases only_phases "${flags[@]}"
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
