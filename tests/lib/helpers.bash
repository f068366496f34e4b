# What the suites share. `scripts/check tests/suites/NAME.bats` runs one, and sets
#   JOULEMARK_PREFIX  the installed product; its bin/ is first in PATH
#   JOULEMARK_BUILD   the build directory, with the programs of `make check`
#   JOULEMARK_BUILD_KIND  plain or instrumented
# Ordinary users can read both, but perhaps not the source tree: copy what a
# job needs into the test's directory.
#
#   load ../lib/helpers
#   setup_file() { cluster_start; }
#   teardown_file() { cluster_stop; }
#   setup() { enter_workdir; write_config; }
#   teardown() { cluster_settle; }

bats_require_minimum_version 1.5.0

TESTS_DIR=$(realpath "${BASH_SOURCE[0]%/*}/..")
SOURCE_DIR=${TESTS_DIR%/*}

# Brings `wait_until COMMAND...` (60 s, or WAIT_LIMIT_S) and `is_root`.
# shellcheck source=../../scripts/lib/common.sh
source "$SOURCE_DIR/scripts/lib/common.sh"

: "${JOULEMARK_PREFIX:?run the suites through scripts/check}"
PATH=$JOULEMARK_PREFIX/bin:$PATH
export PKG_CONFIG_PATH=$JOULEMARK_PREFIX/lib/pkgconfig
forget_outer_slurm
oversubscribe_mpi

# require_root [REASON]
require_root() {
    is_root || skip "needs root${1:+ $1}"
}

# Let ordinary users pass through bats' own directories, down to the given one.
open_path_to() {
    local directory=$1
    while [[ $directory == "$BATS_RUN_TMPDIR"* ]]; do
        chmod go+x "$directory"
        directory=${directory%/*}
    done
}

# Change to WORKDIR: new for this test, owned by the user, seen by all nodes.
enter_workdir() {
    WORKDIR=$BATS_TEST_TMPDIR/work
    mkdir -m 755 "$WORKDIR"
    open_path_to "$WORKDIR"
    if is_root; then chown "${USER_IDS[alice]}:${USER_IDS[alice]}" "$WORKDIR"; fi
    cd "$WORKDIR" || return
}

# build_program NAME [FLAG...]: compile tests/programs/NAME.c with Open MPI to
# $PROGRAMS/NAME, once for a suite. It may use joulemark.h.
PROGRAMS=$BATS_FILE_TMPDIR/programs
build_program() {
    local name=$1 joulemark=()
    local source=$TESTS_DIR/programs/$name.c
    [[ ! -x $PROGRAMS/$name ]] || return 0
    if grep -q 'include.*joulemark\.h' "$source"; then
        read -ra joulemark < <(pkg-config --cflags --libs joulemark)
        joulemark+=("-Wl,-rpath,$JOULEMARK_PREFIX/lib")
    fi
    mkdir -p "$PROGRAMS"
    open_path_to "$PROGRAMS"
    mpicc.openmpi -std=c11 -D_GNU_SOURCE -O2 -Wall -I"$SOURCE_DIR" \
        -o "$PROGRAMS/$name" "$source" "${joulemark[@]}" -lm "${@:2}"
    chmod 755 "$PROGRAMS/$name"
}

# cluster COMMAND...: scripts/cluster on this suite's cluster, for instance
# `cluster restart n1`, `cluster kill n2` or `cluster logs`. It runs through the
# words of CLUSTER_WRAPPER.
CLUSTER_WRAPPER=()
cluster() {
    "${CLUSTER_WRAPPER[@]}" "$SOURCE_DIR/scripts/cluster" --dir "$CLUSTER_DIR" "$@"
}

# cluster_start [OPTION...]: nodes n1 and n2 with the plugin, whose
# configuration is $CLUSTER_CONFIG. The options are those of `cluster up`, and
# JOULEMARK_CLUSTER_OPTIONS adds some for all suites. CLUSTER_PLUGIN may name
# another plugin than the installed one.
cluster_start() {
    local plugin=${CLUSTER_PLUGIN:-$JOULEMARK_PREFIX/lib/slurm/joulemark.so}
    CLUSTER_DIR=$(mktemp -d "$(public_tmp)/jm.XXXXXX")
    export CLUSTER_DIR CLUSTER_CONFIG=$CLUSTER_DIR/etc/joulemark.conf
    # shellcheck disable=SC2086
    cluster up --owner $$ ${JOULEMARK_CLUSTER_OPTIONS:-} \
        --plugstack "optional $plugin config=$CLUSTER_CONFIG" "$@"
    write_config
}

cluster_stop() {
    [[ -z ${CLUSTER_DIR:-} ]] || cluster down
    unset CLUSTER_DIR
}

# spool_of NODE: print the node's spool directory. The test sees every node's.
spool_of() {
    echo "$CLUSTER_DIR/local/$1/spool"
}

# write_config [LINE...]: replace the plugin's configuration. The lines follow
# `[collect]` and the spool, and may begin other sections.
# shellcheck disable=SC2120
write_config() {
    printf '%s\n' "[collect]" "spool = $(spool_of %n)" "$@" >"$CLUSTER_CONFIG~"
    chmod 644 "$CLUSTER_CONFIG~"
    mv "$CLUSTER_CONFIG~" "$CLUSTER_CONFIG"
}

run_as() {
    local user=$1 BECOME=()
    shift
    if [[ ${CLUSTER_DIR:-} ]]; then
        cluster run --user "$user" "$@"
    elif is_root; then
        become_user "$user" "${WORKDIR:-/nonexistent}"
        "${BECOME[@]}" "$@"
    else
        env "$@"
    fi
}

# as_user [VARIABLE=VALUE...] COMMAND...: as alice (account physics), on the
# controller if a cluster is up. Without root the caller stands in for her.
as_user() {
    run_as alice "$@"
}

# The same as bob (account chemistry). Call require_root first.
as_other_user() {
    is_root || die "as_other_user: call require_root first"
    run_as bob "$@"
}

# as_admin COMMAND..., on_node NODE COMMAND...: as the user of the daemons, so
# as root if the tests are. Process ids are then the cluster's own: signal a
# process of a job or a node through these.
as_admin() {
    if is_root; then cluster run --user root "$@"; else cluster run "$@"; fi
}

on_node() {
    as_admin --node "$@"
}

queue_is_empty() {
    local jobs
    jobs=$(as_admin squeue --noheader) && echo "$jobs" && [[ -z $jobs ]]
}

# A job leaves the queue when its epilog has ended on every node.
wait_for_empty_queue() {
    wait_until queue_is_empty
}

assert_no_node_drained() {
    local nodes
    nodes=$(as_admin sinfo --noheader --Node --format='%N %T %E') || return
    ! grep -E '^\S+ (drain|down|fail)' <<<"$nodes" >&2
}

# For teardown: end what the test left running, and check that the nodes are
# fit for the next. A test that kills a node must have booted it again.
cluster_settle() {
    [[ ${BATS_TEST_COMPLETED:-} ]] || cluster logs
    as_admin squeue --noheader --format=%A | as_admin xargs -r scancel --quiet
    wait_for_empty_queue && assert_no_node_drained
}
