#!/usr/bin/env bats
# The plugin and the preloaded library with ASan, whose runtime is preloaded into
# Slurm's commands and daemons and the tasks. scripts/check fails on any report.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report

LIBRARIES=$JOULEMARK_BUILD/asan
WRAPPERS=$BATS_FILE_TMPDIR/slurm

# wrap DIRECTORY/PROGRAM [ARGUMENT...]. The leaks are Slurm's and MPI's, and an older
# ASan can crash where a newer kernel has put a PIE.
wrap() {
    install -D -m 755 /dev/stdin "$WRAPPERS/$1" <<SCRIPT
#!/bin/sh
exec $(command -v setarch) -R /usr/bin/env \\
    LD_PRELOAD=$LIBRARIES/runtime.so\${LD_PRELOAD:+:\$LD_PRELOAD} \\
    ASAN_OPTIONS=detect_leaks=0:log_path=$JOULEMARK_BUILD/reports/report.slurm \\
    ${JOULEMARK_SLURM:-/usr}/$1 ${*:2} "\$@"
SCRIPT
}

setup_file() {
    for command in salloc sbatch srun; do wrap "bin/$command"; done
    wrap sbin/slurmstepd
    wrap sbin/slurmd -d "$WRAPPERS/sbin/slurmstepd"
    open_path_to "$WRAPPERS"
    PATH=${JOULEMARK_SLURM:+$JOULEMARK_SLURM/bin:$JOULEMARK_SLURM/sbin:}$PATH
    CLUSTER_PLUGIN=$LIBRARIES/joulemark.so cluster_start --slurm "$WRAPPERS"
}

teardown_file() { cluster_stop; }
setup() { enter_workdir && write_config; }
teardown() { cluster_settle; }

@test "slurmstepd and the task load the libraries that have ASan" {
    as_user srun --joulemark sh -c 'cat /proc/self/maps >task
        until [ -e go ]; do sleep 0.05; done' &
    wait_until test -s task
    as_admin sh -c 'for pid in $(pgrep -x slurmstepd); do cat /proc/$pid/maps; done' >stepd
    touch go
    wait $!
    grep -F "$LIBRARIES/joulemark.so" stepd
    grep -F "$LIBRARIES/libjoulemark-pmpi.so" task
}

@test "a bare srun counts every kind of call" {
    build_program every_rule
    run --separate-stderr -0 as_user OMPI_MCA_io=^ompio \
        srun --joulemark --mpi=pmix -n3 "$PROGRAMS/every_rule"
    never_warns
    holds 'length > 30 and any(.call == "MPI_Alltoallv" and .bytes > 0)' \
        calls "$(the_report)"
}

@test "a batch job has its phases, and a step its own report" {
    build_program solver
    submit --joulemark-events=page-faults -N2 --wrap "
        srun --mpi=pmix $PROGRAMS/solver 10
        srun --joulemark-output=own-%j.h5 --joulemark-interval=100ms true
        srun --joulemark=off true"
    wait_for_empty_queue
    holds 'length > 1' phases "$(the_report)"
    holds '.nodes == 2' show "own-$JOB.h5"
}

@test "a step has the flag alone, and overlong values are refused" {
    as_user salloc -N2 srun --joulemark=energy true
    holds .complete show "$(the_report)"
    for flag in output events interval scope; do
        run ! as_user srun "--joulemark-$flag=$(printf %05000d 0)" true
        [[ $output == *"error: --joulemark-$flag: "* ]]
    done
}
