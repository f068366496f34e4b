# Simulated machines: `tests/machines/simulate` describes the settings, and
# `$MACHINE/control` the work that a job can plant. Load it after report.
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
# shellcheck disable=SC2034,SC2120
machine_cluster_start() {
    export MACHINE=$BATS_FILE_TMPDIR/machine
    open_path_to "$BATS_FILE_TMPDIR"
    CLUSTER_WRAPPER=("$SIMULATE" "$MACHINE" zen3 --)
    cluster_start --nodes 1 "$@"
    CLUSTER_WRAPPER=()
}

# use_machine NAME [SETTING...]: also replaces the plugin's configuration, in
# which the site allows resctrl if the machine has it.
use_machine() {
    local resctrl=off
    "$MACHINE/control" load "$@" || return
    if [[ -d $MACHINE/root/sys/fs/resctrl ]]; then resctrl=on; fi
    write_config "sysroot = $MACHINE/root" "resctrl = $resctrl"
}

# on_machine NAME [SETTING...] -- COMMAND...: without a cluster, on a machine of
# the command's own in ./machine, whose sysroot is ./machine/root. The command
# is the caller's, so root's if the tests are.
on_machine() {
    "$SIMULATE" machine "$@"
}

# rows TABLE: print a table of the one report here as JSON, with plain h5py.
rows() {
    /usr/bin/python3 - "$(the_report)" "$1" <<'PYTHON'
import json, sys, h5py
def cells(data: h5py.Dataset) -> list[object]:
    names = {n: name for name, n in (h5py.check_enum_dtype(data.dtype) or {}).items()}
    values = (data.asstr() if data.dtype.kind in "SO" else data)[:].tolist()
    return [names.get(value, value) if value == value else None for value in values]
columns = {name: cells(data) for name, data in h5py.File(sys.argv[1]).get(sys.argv[2], {}).items()}
print(json.dumps([dict(zip(columns, row)) for row in zip(*columns.values())]))
PYTHON
}

# agrees FILTER: jq's filter is true of standard input. It has the machine's
# totals as $known, and `near(VALUE)` and `near(VALUE; SHARE)`, by default 1%.
# shellcheck disable=SC2016
agrees() {
    local json known
    json=$(cat) known=$("$MACHINE/control" known)
    jq -e --argjson known "$known" '
        def near($value; $share): . != null and (. - $value | fabs) <= $share * $value;
        def near($value): near($value; 0.01); '"$1" <<<"$json" ||
        { printf '%s\n' "$(jq -c . <<<"$json")" "known: $known" && false; }
}

# shows FILTER COMMAND...: the same of a command's JSON for the one report here.
shows() {
    joulemark "${@:2}" --json "$(the_report)" | agrees "$1"
}
