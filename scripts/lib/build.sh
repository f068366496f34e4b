# shellcheck shell=bash
# A private out-of-tree build and installation. They live in the temporary
# directory, since jobs run as users who may not be able to enter the clone.

JOBS=$(nproc)

# choose_build NAME: set JOULEMARK_BUILD and JOULEMARK_PREFIX, inside BUILD_HOME,
# to directories that are the same for each run with this clone, name and Slurm.
choose_build() {
    local sum
    read -r sum _ < <(cksum <<<"$SOURCE_DIR ${JOULEMARK_SLURM:-}")
    BUILD_HOME=$(public_tmp)/joulemark-$1-$EUID-$sum
    mkdir -m 755 "$BUILD_HOME" 2>/dev/null || true
    [[ -O $BUILD_HOME && ! -L $BUILD_HOME ]] ||
        die "cannot make $BUILD_HOME, or it is not yours: set TMPDIR"
    export JOULEMARK_BUILD=$BUILD_HOME/build JOULEMARK_PREFIX=$BUILD_HOME/prefix
}

run_make() {
    make -C "$JOULEMARK_BUILD" --no-print-directory -s -j"$JOBS" "$@"
}

# configure_build [OPTION...]: after the first time, make does it when needed.
configure_build() {
    if [[ ! -x $SOURCE_DIR/configure || ! -e $SOURCE_DIR/Makefile.in ]]; then
        quietly autoreconf -i "$SOURCE_DIR" || return
    fi
    [[ ! -e $JOULEMARK_BUILD/Makefile ]] || return 0
    mkdir -p "$JOULEMARK_BUILD"
    # Where sh is dash, libtool takes half the time in it.
    quietly env --chdir="$JOULEMARK_BUILD" CONFIG_SHELL=/bin/sh \
        /bin/sh "$SOURCE_DIR/configure" --quiet \
        --prefix="$JOULEMARK_PREFIX" --libdir="$JOULEMARK_PREFIX/lib" \
        ${JOULEMARK_SLURM:+"--with-slurm=$JOULEMARK_SLURM"} "$@"
}

# The prefix starts empty, so that no test relies on a file of an earlier build.
install_build() {
    quietly run_make && rm -rf "$JOULEMARK_PREFIX" && quietly run_make install
}

# make_value TEXT: print TEXT as the build's Makefile expands it.
make_value() {
    quietly run_make Makefile &&
        run_make --eval="print-value: ; @:\$(info $1)" print-value
}
