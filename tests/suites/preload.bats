#!/usr/bin/env bats
# Programs that work without the preloaded library, and must work with it.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/pmpi
load ../lib/report

setup() {
    [[ ${JOULEMARK_BUILD_KIND:-plain} == plain ]] || skip "the build is instrumented"
    enter_workdir
}

# An older sanitizer can crash where a newer kernel has put a program.
profile_sanitized() {
    profile setarch -R "$@"
}

@test "programs with gcc's and clang's sanitizers run" {
    for build in gcc:{address,thread,leak,undefined} clang:{address,thread,memory}; do
        echo "$build"
        compile "${build%:*}" overflows.c program -fsanitize="${build#*:}"
        [[ $(profile_sanitized ./program) == "done" ]]
    done
    compile clang overflows.c program -fsanitize=address -shared-libasan \
        -Wl,-rpath,"$(clang -print-runtime-dir)"
    [[ $(profile_sanitized ./program) == "done" ]]
}

@test "AddressSanitizer keeps the user's options, and still finds a fault" {
    compile gcc overflows.c program -fsanitize=address
    run -42 as_user ASAN_OPTIONS=exitcode=42 \
        joulemark run -o r.h5 -- setarch -R ./program fault
    [[ $output == *heap-buffer-overflow* ]]
    # A job script may replace the variable, or a program have options of its own.
    run -43 profile_sanitized env ASAN_OPTIONS=exitcode=43 ./program fault
    echo 'const char *__asan_default_options(void) { return "exitcode=44"; }' >own.c
    compile gcc overflows.c program -fsanitize=address own.c
    run -44 profile_sanitized ./program fault
}

@test "an MPI program with AddressSanitizer is counted" {
    compile mpicc.openmpi rank_sum.c program -fsanitize=address
    profile_mpi openmpi -np 1 env ASAN_OPTIONS=detect_leaks=0 setarch -R ./program
    assert_calls <<<0,MPI_Finalize,1,0
}

@test "under musl, a program runs and its calls are counted" {
    compile musl-gcc overflows.c program
    [[ $(profile sh -c './program 2>&1') == "done" ]]
    compile musl-gcc unknown_mpi.c libunknown.so -shared -fPIC -DLIBRARY
    compile musl-gcc unknown_mpi.c unknown_mpi "$PWD/libunknown.so"
    profile env PMI_RANK=0 PMI_SIZE=1 ./unknown_mpi
    assert_calls <<<0,MPI_Send,1,
}

@test "a serial program that probes for MPI finds none" {
    for build in gcc "gcc -Wl,-z,now" musl-gcc; do
        read -ra words <<<"$build"
        compile "${words[0]}" serial_fallback.c program "${words[@]:1}"
        [[ $(profile ./program) == "rank 0" ]]
    done
}

@test "a program that sandboxes itself is not killed" {
    read -ra flags < <(pkg-config --cflags --libs joulemark)
    compile cc sandboxed.c sandboxed "${flags[@]}"
    [[ $(profile ./sandboxed filter early) == "done" ]]
    [[ $(profile ./sandboxed filter late) == "done" ]]
    [[ $(rows phase,count phases --by-rank | xargs) == "before,1 inside,1000000" ]]
}

@test "nor is one that chooses seccomp's strict mode" {
    read -ra flags < <(pkg-config --cflags --libs joulemark)
    compile cc sandboxed.c sandboxed "${flags[@]}"
    ./sandboxed strict late || skip "these tests run under a seccomp filter"
    [[ $(profile ./sandboxed strict early) == "done" ]]
    [[ $(profile ./sandboxed strict late) == "done" ]]
}
