#!/usr/bin/env bats
# Functions, threads, call sites and stacks, of planted programs.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/pmpi

setup_file() { build_program hot_spots -g; }
setup() { enter_workdir; }

# holds JQ COMMAND...: the expression is true of the command's rows.
holds() {
    joulemark "${@:2}" --json r.h5 >rows.json
    jq -e 'def near($value): (. / $value - 1 | fabs) < 0.1;
        def sum(rows): [.[] | rows] | add; '"$1" rows.json || { cat rows.json && false; }
}

# line_of TEXT [SOURCE]: the number of the line whose comment is "the TEXT".
line_of() {
    grep -nE "[*!] the $1( \*/)?\$" "$TESTS_DIR/programs/${2:-hot_spots.c}" | cut -d: -f1
}

# has_frame RANK FUNCTION TEXT [SOURCE]
has_frame() {
    holds "any(.rank == $1 and (.function | tostring | test(\"$2\"))
        and (.file | tostring | endswith(\"${4:-hot_spots.c}\"))
        and .line == $(line_of "$3" "${4:-}"))" stacks
}

@test "time goes to its function, rank, phase and call site" {
    run -0 profile_mpi openmpi -np 2 "$PROGRAMS/hot_spots" functions
    [[ $output =~ Functions\ +.*heavy ]]
    holds 'sum(select(.function == "heavy").time_s) | near(2)' functions
    holds 'sum(.share) | near(1)' functions
    holds 'sum(select(.function == "heavy" and .rank == 1).work_s) | near(1.5)' \
        functions --by-rank
    holds 'sum(select(.object == "hot_spots").time_s) | near(3)' functions --by-object
    holds 'sum(select(.object | tostring | test("mpi|open-pal|mca_")).work_s) // 0 == 0' functions
    holds '[.[] | select(.object == "hot_spots" and .samples > 20)] |
        length == 2 and (map(.phase) | unique | length == 2) and all(.phase)' functions --by-phase
    holds "any(.call == \"MPI_Barrier\" and .line == $(line_of 'first barrier')
        and .time_s > 0.3)" calls --by-site
}

@test "a stripped or damaged program gets its name and no function" {
    as_user strip -o stripped "$PROGRAMS/hot_spots"
    as_user cp "$PROGRAMS/hot_spots" damaged
    # The loader does not read the section headers, whose offset this is.
    printf '\x11\x01\0\0' | dd of=damaged bs=1 seek=40 conv=notrunc status=none
    for program in stripped damaged; do
        profile "./$program" functions
        holds ".[0] | .object == \"$program\" and .function == null and (.time_s | near(1))" functions
    done
}

@test "names come from a separate debug file, and from a compiler's perf map" {
    as_user objcopy --only-keep-debug "$PROGRAMS/hot_spots" split.debug
    as_user objcopy --strip-all --add-gnu-debuglink=split.debug "$PROGRAMS/hot_spots" split
    profile ./split functions
    holds 'any(.function == "heavy" and .object == "split")' functions
    compile gcc jit.c jit
    profile ./jit
    rm "/tmp/perf-$(rows pid ranks).map"
    holds '.[0] | .function == "made at run time" and .object == "[jit]"' functions
}

@test "--sample sets the rate, or turns the samples off" {
    as_user joulemark run -o r.h5 --sample=1kHz "$PROGRAMS/hot_spots" functions
    holds 'sum(select(.object == "hot_spots").samples) | near(1000)' functions
    as_user joulemark run -o r.h5 --sample=OFF true
    holds 'length == 0' functions
    run -2 joulemark run --sample=fast true
    [[ $output == *'"fast" is not a rate'* ]]
}

@test "uneven threads are measured under GCC's and LLVM's OpenMP, spinning or not" {
    for compiler in gcc clang; do
        OMPI_CC=$compiler compile mpicc.openmpi hot_spots.c threads -O2 -fopenmp
        for policy in active passive; do
            # LLVM's sleeping threads are known only by a sample in the runtime,
            # which takes many regions. The manual states that limit.
            regions=10
            [[ $compiler-$policy != clang-passive ]] || regions=400
            # At the default rate, so short a thread has only 75 samples.
            as_user OMP_WAIT_POLICY=$policy joulemark run -o r.h5 --sample=1999 ./threads threads $regions
            holds 'map(select(.in_team).work_s) | sort | reverse | length == 2 and (.[0] | near(1.2))
                and (.[1] | near(0.3))' threads
            holds '.thread_efficiency | . > 0.3 and . < 0.69' show
            holds 'any(.rule == "thread_imbalance" or .rule == "threads_on_one_cpu")' findings
        done
    done
}

@test "threads that are bound to one CPU are told from uneven ones" {
    compile mpicc.openmpi hot_spots.c threads -O2 -fopenmp
    cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
    as_user OMP_WAIT_POLICY=passive joulemark run -o r.h5 taskset -c "$cpu" ./threads even
    holds 'any(.rule == "threads_on_one_cpu") and all(.rule != "thread_imbalance")' findings
}

@test "a crash in C has its line, and keeps its signal" {
    run -139 profile "$PROGRAMS/hot_spots" segfault
    [[ $output == *" fail"*"(hot_spots.c:$(line_of segfault))"* ]]
    has_frame 0 fail segfault
    has_frame 0 main call
    run -134 profile "$PROGRAMS/hot_spots" abort
    has_frame 0 fail abort
    run -0 joulemark stacks r.h5
    [[ ${lines[0]} == "Step 0, rank 0, at signal 6:" ]]
}

@test "a crash in Fortran has its line" {
    mpifort.openmpi -g -o fails "$TESTS_DIR/programs/fails_at_line.f90"
    for kind in segfault abort; do
        run ! profile ./fails $kind
        has_frame 0 MAIN__ $kind fails_at_line.f90
    done
}

@test "a program's own handler still runs, and a signal that it survives leaves no stack" {
    run -0 profile "$PROGRAMS/hot_spots" handled
    [[ $output == *recovered* ]]
    holds 'length == 0' stacks
}

@test "I/O is counted and timed, without pipes, and its finding tells the kind" {
    local -A causes=([large]="in I/O$" [tiny]="tiny writes" [opens]="opens")
    local -A compilers=([large]=gcc [tiny]=clang [opens]=gcc)
    for kind in "${!causes[@]}"; do
        compile "${compilers[$kind]}" writes.c writes -O2
        profile sh -c "./writes $kind >planted; true"
        read -r io_s bytes <planted
        holds ".[0] | (.io_s | near($io_s)) and .write_bytes == $bytes" ranks
        holds 'all(.work_s > 0.999 * .time_s)' functions
        holds "any(.rule == \"io\" and (.message | test(\"${causes[$kind]}\")))" findings
    done
}

@test "--hang ends a deadlock, and shows where each rank was" {
    for kind in deadlock polls; do
        run ! as_user joulemark run -o r.h5 --hang=3s \
            mpirun.openmpi -np 2 "$PROGRAMS/hot_spots" $kind
        has_frame 1 . culprit
        holds '.[0] | .rule == "hang" and .rank == 1
            and (.message | test("hot_spots.c:'"$(line_of culprit)"'.*ended"))' findings
        holds 'all(.rule != "failed_rank")' findings
        [[ $kind == polls ]] || has_frame 0 . wait
    done
}

@test "--hang ends a deadlock in Fortran, at its line" {
    mpifort.openmpi -g -o fails "$TESTS_DIR/programs/fails_at_line.f90"
    run ! as_user joulemark run -o r.h5 --hang=3s ./fails deadlock
    has_frame 0 MAIN__ wait fails_at_line.f90
}

@test "a job with serial stretches is not ended, and keeps no stack" {
    as_user joulemark run -o r.h5 --hang=8s mpirun.openmpi -np 2 "$PROGRAMS/hot_spots" serial 3.5
    holds 'length == 0' stacks
}

@test "diff names the function that grew" {
    profile_mpi openmpi -np 1 "$PROGRAMS/hot_spots" functions
    mv r.h5 before.h5
    profile_mpi openmpi -np 2 "$PROGRAMS/hot_spots" functions
    run -0 joulemark diff before.h5 r.h5
    [[ $output == *" a rank in heavy "* && $output != *" a rank in light "* ]]
}
