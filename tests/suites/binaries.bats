#!/usr/bin/env bats
# What the installed programs and libraries link and export, and their hardening.

load ../lib/helpers

PLUGIN=lib/slurm/joulemark.so
PRELOAD=lib/joulemark/libjoulemark-pmpi.so
API=lib/libjoulemark.so.0.0.0
COMMANDS=(bin/joulemark libexec/joulemark/joulemark-merge)
COLLECTORS=(libexec/joulemark/joulemark-{collect,probe})
MESSENGER=libexec/joulemark/joulemark-slurm
SYMBOLS=libexec/joulemark/joulemark-symbols
PROGRAM_FILES=("$SYMBOLS" "${COMMANDS[@]}" "${COLLECTORS[@]}" "$MESSENGER")
FILES=("$PLUGIN" "$PRELOAD" "$API" "${PROGRAM_FILES[@]}")

setup() {
    [[ ${JOULEMARK_BUILD_KIND:-plain} == plain ]] || skip "the build is instrumented"
    cd "$JOULEMARK_PREFIX" || return
}

# links_only FILE NAME...: beside glibc's core, which once came in pieces.
links_only() {
    local needed name allowed='ld-linux.*|lib(c|dl|pthread|rt)\.so\..*'
    for name in "${@:2}"; do allowed+="|lib$name(_serial)?\.so\..*"; done
    needed=$(objdump -p "$1" | awk '$1 == "NEEDED" { print $2 }')
    [[ $needed == *libc.so* ]] && ! grep -vxE "$allowed" <<<"$needed"
}

exports() {
    nm --dynamic --defined-only --format=just-symbols "$1" | LC_ALL=C sort
}

imports() {
    nm --dynamic --undefined-only --format=just-symbols "$1"
}

@test "these are all the binaries that are installed" {
    diff <(printf '%s\n' "${FILES[@]}" | sort) \
        <(grep -rlaP '^\x7fELF' -- * | sort)
}

@test "what is loaded into Slurm or a rank links only libc" {
    for file in "$PLUGIN" "$API"; do links_only "$file"; done
    [[ $(objdump -p "$PRELOAD" | awk '$1 == "NEEDED" { print $2 }' | xargs) == \
        "libdl.so.2 libpthread.so.0" ]]
}

# Before adding a name, check that glibc 2.17 and musl both export it.
PORTABLE_FUNCTIONS=(
    __errno_location __getauxval __stack_chk_fail __stack_chk_guard access asprintf
    clock_gettime close connect dl_iterate_phdr dladdr dlclose dlerror dlopen dlsym
    execv fileno free getenv getpagesize getpid getppid ioctl lseek memchr memcpy memmem memset mmap
    mprotect open pread process_vm_readv program_invocation_short_name
    pthread_key_create pthread_once pthread_setspecific raise read readlink recvmsg
    sched_yield secure_getenv send setenv setsockopt sigaction snprintf socket strchr strcmp strcspn
    strlen strncmp strpbrk strrchr strstr syscall
)

@test "the preloaded library needs no symbol version, and nothing that is new" {
    # Built on an older glibc, it has the first versions of the dl and pthread names.
    run -1 grep -vxE 'GLIBC_2\.(2\.5|17)' \
        < <(objdump -p "$PRELOAD" | grep -oE 'GLIBC_\S+')
    nm --dynamic --undefined-only --without-symbol-versions "$PRELOAD" |
        awk '$1 == "U" { print $2 }' >"$BATS_TEST_TMPDIR/needed"
    grep -x dlsym "$BATS_TEST_TMPDIR/needed"
    run -1 grep -vxFf <(printf '%s\n' "${PORTABLE_FUNCTIONS[@]}") "$BATS_TEST_TMPDIR/needed"
    # An older loader would skip packed relocations, and then crash.
    run -1 grep -w RELR < <(readelf --dynamic "$PRELOAD")
}

@test "the collector links no HDF5, and no program libpfm4" {
    for file in "${COLLECTORS[@]}"; do links_only "$file" m z inih; done
    links_only "$SYMBOLS" m z inih dw elf
    links_only "$MESSENGER" m z inih slurm
    links_only bin/joulemark m z hdf5 jansson sqlite3 inih acl csv
    links_only libexec/joulemark/joulemark-merge m z hdf5 jansson sqlite3 inih acl csv
}

@test "the plugin exports only what Slurm looks up, and calls only SPANK" {
    run -1 grep -vxE 'plugin_(name|type|version)|spank_plugin_version|slurm_spank_[a-z_]+' \
        < <(exports "$PLUGIN")
    exports "$PLUGIN" | grep -x slurm_spank_init
    # The rest of libslurm changes its types between releases.
    run -1 grep -vE '@GLIBC_|^(spank_|_ITM_|__gmon_)|^slurm_(error|info|verbose|debug|spank_log)$' \
        < <(imports "$PLUGIN")
}

@test "the preloaded library exports only what it wraps" {
    diff <(exports "$PRELOAD" | sed -n 's/^PMPI_/MPI_/p') \
        <(exports "$PRELOAD" | grep ^MPI_)
    exports "$PRELOAD" | grep -x MPI_Send
    run -1 grep -vE '^(P?MPI_|mpi_|joulemark_phase_|kokkosp_|_ZN6Kokkos|likwid_|prctl$|__asan_default_options$|(f?open|openat|p?(read|write)v?)(64)?$|f(read|write|flush|close|sync|datasync)$|close$|abort$)' \
        < <(exports "$PRELOAD")
}

@test "libjoulemark exports its API, for C and for Fortran" {
    diff <(printf '%s\n' joulemark_phase_{begin,end}{,_}) <(exports "$API")
}

@test "the programs export nothing of their own" {
    for file in "${PROGRAM_FILES[@]}"; do
        run -1 grep -v @ < <(exports "$file")
    done
}

@test "each is position-independent, with read-only relocations and no executable stack" {
    for file in "${FILES[@]}"; do
        run -0 readelf --wide --program-headers --dynamic "$file"
        [[ $output == *"type is DYN"* && $output == *GNU_RELRO* ]]
        [[ $output == *BIND_NOW* && $output != *TEXTREL* ]]
        grep -E 'GNU_STACK.* RW ' <<<"$output"
    done
}

@test "all code is built with the stack protector and stack-clash protection" {
    for file in "${FILES[@]}"; do
        units=$(readelf --debug-dump=info --dwarf-depth=1 "$file" | grep 'GNU C11') ||
            skip "only gcc's debug information tells the flags"
        for flag in -fstack-protector-strong -fstack-clash-protection; do
            run -1 grep -ve "$flag" <<<"$units"
        done
    done
}

@test "libc's checked functions are used, wherever the libc is known" {
    for file in "$PLUGIN" "${PROGRAM_FILES[@]}"; do
        imports "$file" | grep -E '^__\w+_chk@'
    done
}

@test "users can load and run all, but cannot read the merge" {
    [[ $(find . -type f ! -perm -o=r -printf '%m %f') == "711 joulemark-merge" ]]
    [[ -z $(find . ! -type l -perm /go=w,ug=s) ]]
}
