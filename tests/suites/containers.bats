#!/usr/bin/env bats
# What containers are given, and the note on MPI that ran unseen. The real
# Apptainer is in tests/containers/apptainer.bats.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/pmpi
load ../lib/report

HOOK=$JOULEMARK_PREFIX/share/joulemark/enroot/50-joulemark.sh

setup() {
    enter_workdir
    SPOOL=$PWD/job-1
    mkdir "$SPOOL"
}

mpi_notes() {
    column r.h5 notes/cause | grep MPI
}

@test "MPI in a container that hides the library gets a note in the summary" {
    require_root "to mount"
    build_program lingers
    run -0 joulemark run --interval 1s -o r.h5 -- \
        unshare --mount --propagation private sh -c \
        "mount -t tmpfs none ${PRELOAD%/*} &&
            mpirun.openmpi --allow-run-as-root -np 1 $PROGRAMS/lingers"
    [[ $output == *"Not seen   MPI ran without Joulemark's library"* ]]
    column r.h5 notes/remedy | grep -F "mount $PRELOAD"
    column r.h5 notes/topic | grep -w mpi
}

@test "a rank that cannot reach the collector gets a note" {
    build_program lingers
    as_user joulemark run --interval 1s -o r.h5 -- \
        mpirun.openmpi -np 1 env JOULEMARK_SOCKET=/absent "$PROGRAMS/lingers"
    [[ $(mpi_notes) == *"could not reach the collector"* ]]
}

@test "ranks that are seen, and a program that never starts its MPI, get none" {
    build_program lingers
    profile sh -c "$PROGRAMS/lingers never & mpirun.openmpi -np 2 $PROGRAMS/lingers; wait"
    assert_calls <<<1,MPI_Finalize,1,0
    run -1 mpi_notes
}

# runtime_sees NAME [VARIABLE=VALUE...] -- ARGUMENT...: the variables of a
# stand-in for a container runtime, sorted, on one line.
runtime_sees() {
    local name=$1 variables=()
    [[ -x $name ]] || compile cc first_environment.c "$name"
    for ((i = 2; i <= $#; i++)); do
        [[ ${!i} != -- ]] || break
        variables+=("${!i}")
    done
    env -i LD_PRELOAD="$PRELOAD" JOULEMARK_SOCKET="$SPOOL/ranks" "${variables[@]}" \
        "./$name" "${@:i+1}" | grep -v ^JOULEMARK_SOCKET | LC_ALL=C sort |
        sed "s|$PRELOAD|LIB|g; s|$SPOOL|DIR|g" | paste -sd ' '
}

@test "each runtime gets the mounts under its own name, beside the user's" {
    [[ $(runtime_sees apptainer -- exec a.sif app -w -e) == \
        "APPTAINER_BIND=DIR,LIB LD_PRELOAD=LIB" ]]
    [[ $(runtime_sees singularity -- -q instance start -B/work a.sif one) == \
        "LD_PRELOAD=LIB SINGULARITY_BIND=DIR,LIB" ]]
    [[ $(runtime_sees apptainer APPTAINER_BIND=/a:/b:ro -- run a.sif) == \
        "APPTAINER_BIND=DIR,LIB,/a:/b:ro LD_PRELOAD=LIB" ]]
    [[ $(runtime_sees apptainer SINGULARITY_BIND=/a -- run a.sif) == \
        "LD_PRELOAD=LIB SINGULARITY_BIND=DIR,LIB,/a" ]]
    [[ $(runtime_sees apptainer APPTAINER_BIND="$PRELOAD,$SPOOL" -- run a.sif) == \
        "APPTAINER_BIND=LIB,DIR LD_PRELOAD=LIB" ]]
    [[ $(runtime_sees other -- exec a.sif) == LD_PRELOAD=LIB ]]
    [[ $(runtime_sees apptainer -- build a.sif a.def) == LD_PRELOAD=LIB ]]
}

@test "a clean environment gets the two variables" {
    for option in -e -Ci --cleanenv --containall; do
        [[ $(runtime_sees apptainer -- exec -B /a "$option" a.sif) == \
            'APPTAINERENV_JOULEMARK_SOCKET=DIR/ranks APPTAINERENV_LD_PRELOAD=LIB:${LD_PRELOAD:-} '* ]]
    done
    [[ $(runtime_sees apptainer APPTAINERENV_LD_PRELOAD=b.so -- exec a.sif) == \
        *" APPTAINERENV_LD_PRELOAD=LIB:b.so "* ]]
}

@test "a runtime gets no mount that would stop it, and then no preload" {
    [[ $(runtime_sees apptainer -- exec --writable image) == LD_PRELOAD= ]]
    [[ $(runtime_sees apptainer APPTAINER_BIND="/a,$PRELOAD,$SPOOL" \
        LD_PRELOAD="$PRELOAD:libm.so.6" -- exec -fw image) == \
        "APPTAINER_BIND=/a LD_PRELOAD=libm.so.6" ]]
    rmdir "$SPOOL"
    [[ $(runtime_sees apptainer -- exec a.sif) == LD_PRELOAD= ]]
}

# run_hook IMAGE-ENVIRONMENT [VARIABLE=VALUE...]: as Enroot runs it.
run_hook() {
    printf %s "$1" >environment
    : >mounts
    env -i PATH="$PATH" ENROOT_MOUNTS=mounts ENROOT_ENVIRON=environment "${@:2}" "$HOOK"
}

@test "the Enroot hook mounts what exists, and keeps each LD_PRELOAD" {
    run_hook '' JOULEMARK_SOCKET="$SPOOL/ranks"
    [[ $(cut -d ' ' -f 1,2 mounts | xargs) == "$PRELOAD $PRELOAD $SPOOL $SPOOL" ]]
    [[ $(grep -c nofail mounts) == 2 && ! -s environment ]]
    run_hook '' JOULEMARK_SOCKET="$SPOOL/ranks" LD_PRELOAD="$PRELOAD"
    [[ $(xargs <environment) == "LD_PRELOAD=$PRELOAD JOULEMARK_SOCKET=$SPOOL/ranks" ]]
    run_hook $'LD_PRELOAD=a.so\n' JOULEMARK_SOCKET="$SPOOL/ranks"
    grep -x "LD_PRELOAD=$PRELOAD:a.so" environment
    for socket in '' /absent/ranks; do
        run_hook '' JOULEMARK_SOCKET="$socket"
        [[ ! -s mounts && ! -s environment ]]
    done
}
