# Simulated machines: `tests/machines/simulate` describes the settings, and
# `$MACHINE/control` the work that a job can plant. Load it after helpers.
#
#   setup_file() { machine_cluster_start; }
#   teardown_file() { cluster_stop; }
#   @test ... {
#       use_machine zen3 without=rapl
#       as_user srun --joulemark "$MACHINE/control" work read=2e9
#       "$MACHINE/control" known
#   }

SIMULATE=$TESTS_DIR/machines/simulate

# Like cluster_start, with one node, whose hardware use_machine chooses.
# shellcheck disable=SC2120
machine_cluster_start() {
    export MACHINE=$BATS_FILE_TMPDIR/machine
    open_path_to "$BATS_FILE_TMPDIR"
    CLUSTER_WRAPPER=("$SIMULATE" "$MACHINE" zen3 --)
    cluster_start --nodes 1 "$@"
    CLUSTER_WRAPPER=()
}

# use_machine NAME [SETTING...]: also replaces the plugin's configuration.
use_machine() {
    "$MACHINE/control" load "$@" && write_config "sysroot = $MACHINE/root"
}

# on_machine NAME [SETTING...] -- COMMAND...: without a cluster, on a machine of
# the command's own in ./machine, whose sysroot is ./machine/root. The command
# is the caller's, so root's if the tests are.
on_machine() {
    "$SIMULATE" machine "$@"
}
