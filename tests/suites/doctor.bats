#!/usr/bin/env bats
# What doctor says of the spool's jobs and of the merge's program. The suites
# counters and cgroups have its other checks.
# shellcheck disable=SC2016

load ../lib/helpers

setup() {
    enter_workdir
    mkdir -m 755 spool
    printf '%s\n' "[collect]" "spool = $PWD/spool" >site.conf
    export JOULEMARK_CONF=$PWD/site.conf SLURM_CONF=/absent
}

# set_aside JOB AGE_S
set_aside() {
    mkdir -m 711 "spool/job-$1.$((EPOCHSECONDS - $2)).100"
}

@test "jobs that run or have just ended are not undelivered" {
    mkdir spool/job-1 spool/kept-4000
    touch -d '2 days ago' spool/*
    set_aside 2 5
    run -0 as_user joulemark doctor
    grep -E '^delivery +works' <<<"$output"
}

@test "undelivered jobs are named, with the time and the remedy" {
    mkdir spool/job-7.1000000000.100
    run -1 as_user TZ=UTC joulemark doctor
    grep -E "^delivery +wrong +the data of 1 job \(7\) has waited in $PWD/spool" <<<"$output" |
        grep 'since 2001-09-09T01:46:40; `journalctl -t joulemark-collect`'

    for job in {1..6} {8..12}; do set_aside "$job" 300; done
    run -1 as_user TZ=UTC joulemark doctor
    [[ $output == *"12 jobs (1, 2, 3, 4, 5, 6, 7, 8, 9, 10 and more)"*"since 2001-09-09"* ]]
}

@test "a spool that the caller cannot list is not called empty" {
    require_root "to have a user who is not root"
    set_aside 7 300
    chmod 711 spool
    run -0 as_user joulemark doctor
    grep -E '^delivery +root_only' <<<"$output"
}

@test "a wrong mode on the merge's program is named" {
    require_root "to change the installation in a mount namespace"
    merger=$JOULEMARK_PREFIX/libexec/joulemark/joulemark-merge
    for mode in 755 700 4711; do
        install -m "$mode" /dev/null copy
        run -1 unshare --mount sh -c 'mount --bind copy "$0" && joulemark doctor' "$merger"
        grep -E "^installation +wrong .* mode $mode,.*; chmod 711 $merger$" <<<"$output"
    done
}

@test "a libslurm that lacks the call for messages is named" {
    messenger=$JOULEMARK_PREFIX/libexec/joulemark/joulemark-slurm
    library=$(objdump -p "$messenger" | grep -oE 'libslurm\.so\S*')
    cc -x c -shared -o "$library" - <<<'void slurm_init(void) {}'
    run -1 as_user LD_LIBRARY_PATH="$PWD" joulemark doctor
    grep -E '^installation +wrong +nodes cannot send .*undefined symbol: slurm_' <<<"$output"
}
