# For the suites that build and install a copy of their own. Load it after
# helpers and report.
# shellcheck disable=SC2016,SC2154

# Nothing may come from the installation that the other suites share.
PATH=${PATH//"$JOULEMARK_PREFIX/bin:"/}
unset PKG_CONFIG_PATH

# shellcheck disable=SC2034
SLURM_OPTION=--with-slurm=${JOULEMARK_SLURM:-yes}

require_git_clone() {
    [[ -e $SOURCE_DIR/.git ]] || skip "the source is not a git clone"
}

source_git() {
    git -c safe.directory='*' -C "$SOURCE_DIR" "$@"
}

# make_tarball DIRECTORY: leave the result of `make dist` there.
make_tarball() {
    quietly flock "$JOULEMARK_BUILD" sh -c \
        'make -C "$0" dist && mv "$0"/joulemark-*.tar.gz "$1"' "$JOULEMARK_BUILD" "$1"
}

# The installed command, which only the cluster may see.
joulemark() {
    as_user "$INSTALLED/bin/joulemark" "$@"
}

# As a user would, with what pkg-config says of the installation.
build_solver() {
    install -m 644 "$TESTS_DIR/programs/solver.c" .
    as_user PKG_CONFIG_PATH="$INSTALLED/lib/pkgconfig" sh -c \
        'mpicc.openmpi -O2 -o solver solver.c $(pkg-config --cflags --libs joulemark) -lm'
}

# assert_profiled REPORT NODES: the last `run` was of the solver on two ranks.
assert_profiled() {
    [[ $output == "20 iterations on 2 ranks: residual "* ]]
    [[ ${stderr_lines[0]} == "Joulemark "*" completed in "*"2 ranks"* ]]
    [[ ${stderr_lines[-1]} == "$WORKDIR/$1" ]]
    never_warns
    holds ".complete and .ranks == 2 and .nodes == $2" show "$1"
    holds 'map(.rank) == [0, 1] and all(.compute_s > 0 and .mpi_s > 0)' ranks "$1"
    holds 'map(select(.phase == "solve/halo") | .count) == [20, 20]' \
        phases --by-rank "$1"
}

srun_does_the_main_job() {
    run --separate-stderr -0 as_user srun --joulemark --mpi=pmix -N2 ./solver 20
    assert_profiled "$(basename "$(the_report)")" 2
}

run_does_the_main_job() {
    run --separate-stderr -0 joulemark run -o r.h5 -- \
        mpirun.openmpi -np 2 ./solver 20
    assert_profiled r.h5 1
}

doctor_is_content() {
    as_user srun "$INSTALLED/bin/joulemark" doctor --json >doctor.json
    jq -e 'map(select(.check | IN("installation", "configuration", "plugin"))
        | .status) == ["works", "works", "works"]' doctor.json
}
