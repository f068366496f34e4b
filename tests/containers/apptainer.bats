#!/usr/bin/env bats
# MPICH in the real Apptainer, as an ordinary user, in an image with glibc 2.17.
# All three come from conda-forge, so this needs micromamba, and is run by name:
#     scripts/check tests/containers/apptainer.bats
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/pmpi
load ../lib/report

TOOLS=$BATS_FILE_TMPDIR/tools
IMAGE=$BATS_FILE_TMPDIR/image
APPTAINER=$TOOLS/bin/apptainer

make_image() {
    local conda=$BATS_FILE_TMPDIR/conda sysroot
    micromamba create -q -y -p "$conda" -c conda-forge \
        sysroot_linux-64=2.17 mpich=4.1 bash
    sysroot=$conda/x86_64-conda-linux-gnu/sysroot
    mkdir -p "$IMAGE"/{bin,dev,etc,home,lib64,proc,sys,tmp,var/tmp}
    touch "$IMAGE"/etc/{passwd,group}
    cp -a "$sysroot"/lib64/*.so* "$IMAGE/lib64"
    cp -a "$conda"/lib/lib{mpi,atomic,gcc_s,gfortran,quadmath,stdc++}.so* "$IMAGE/lib64"
    cp -a "$conda"/lib/lib{readline,history,tinfo,tinfow,ncursesw}.so* "$IMAGE/lib64"
    cp "$conda/bin/bash" "$IMAGE/bin/sh"
    gcc --sysroot="$sysroot" -B"$sysroot/usr/lib64" -std=c11 -D_GNU_SOURCE \
        -I"$conda/include" -L"$conda/lib" -Wl,-rpath-link,"$conda/lib:$sysroot/lib64" \
        -o "$IMAGE/bin/rank_sum" "$TESTS_DIR/programs/rank_sum.c" -lmpi
}

setup_file() {
    command -v micromamba >/dev/null || skip "needs micromamba"
    [[ $(uname -m) == x86_64 ]] || skip "the image is for x86-64"
    umask 022
    open_path_to "$BATS_FILE_TMPDIR"
    micromamba create -q -y -p "$TOOLS" -c conda-forge apptainer
    make_image
    cluster_start
}

teardown_file() { cluster_stop; }
setup() { enter_workdir && write_config; }
teardown() { cluster_settle; }

# contained [OPTION...] -- COMMAND: runs it in the image, in a profiled job. Neither
# the loader nor Apptainer may complain.
contained() {
    run --separate-stderr -0 as_user "${VARIABLES[@]}" srun --joulemark-output=r.h5 \
        --mpi=pmi2 -N"${NODES:-1}" "$APPTAINER" exec "${@:1:$#-2}" "$IMAGE" \
        /bin/sh -c "${!#}"
    echo "$output" "$stderr"
    [[ $stderr != *ld.so* && $stderr != *WARNING* && $stderr != *"Not seen"* ]]
    wait_for_empty_queue
}

@test "ranks on two nodes are counted, on an older glibc than the host's" {
    NODES=2 contained -- 'echo "$(</proc/$$/maps)"; exec /bin/rank_sum'
    [[ $output == */lib64/libc-2.17.so* ]]
    assert_calls <<<$'0,MPI_Finalize,1,0\n1,MPI_Finalize,1,0'
}

@test "a rank is counted in a clean environment and in namespaces of its own" {
    for option in --cleanenv --containall; do
        rm -f r.h5
        contained "$option" -- /bin/rank_sum
        assert_calls <<<0,MPI_Finalize,1,0
    done
}

@test "the user's own mounts stay" {
    mkdir data && echo kept >data/file
    VARIABLES=(APPTAINER_BIND="$PWD/data:/data")
    contained -- 'read word </data/file; echo $word; /bin/rank_sum'
    [[ ${lines[0]} == kept ]]
    assert_calls <<<0,MPI_Finalize,1,0
}

@test "a clean environment keeps the image's own LD_PRELOAD" {
    mkdir env && echo 'export LD_PRELOAD=libm.so.6' >env/90-environment.sh
    touch env/99-base.sh
    contained --cleanenv --bind "$PWD/env:/.singularity.d/env" -- 'echo $LD_PRELOAD'
    [[ $output == "$PRELOAD:libm.so.6" ]]
}

@test "an image's LD_PRELOAD wins, unless the user names it" {
    mkdir env && echo 'export LD_PRELOAD=libm.so.6' >env/90-environment.sh
    touch env/99-base.sh
    contained --bind "$PWD/env:/.singularity.d/env" -- 'echo $LD_PRELOAD'
    [[ $output == libm.so.6 ]]
    VARIABLES=(APPTAINERENV_LD_PRELOAD=libm.so.6)
    contained --bind "$PWD/env:/.singularity.d/env" -- 'echo $LD_PRELOAD'
    [[ $output == "$PRELOAD:libm.so.6" ]]
}

@test "a writable image and a vanished spool stop no container" {
    run -0 as_user srun --quiet --joulemark "$APPTAINER" exec --writable --no-home \
        --no-mount cwd,bind-paths "$IMAGE" /bin/sh -c 'echo ran'
    [[ $output == *ran* && $output != *ld.so* ]]
    run -0 as_user LD_PRELOAD="$PRELOAD" JOULEMARK_SOCKET=/absent/ranks \
        "$APPTAINER" exec "$IMAGE" /bin/sh -c 'echo ran'
    [[ $output == ran ]]
}
