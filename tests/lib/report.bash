# Assertions on reports and on what srun printed. Load it after helpers.
# shellcheck disable=SC2154 # `run --separate-stderr` sets stderr

# holds FILTER ARGUMENT...: jq's filter is true of the command's JSON.
holds() {
    local json
    json=$(joulemark "${@:2}" --json)
    jq -e "$1" <<<"$json" || { echo "$json" && false; }
}

# Print the path of the one report in the current directory, or in the given one.
the_report() {
    local reports=("${1:-.}"/joulemark-*.h5)
    [[ ${#reports[@]} == 1 && -f ${reports[0]} ]] || die "reports: ${reports[*]}"
    echo "${reports[0]}"
}

# warns_once TEXT: the last `run --separate-stderr` gave just that warning.
warns_once() {
    echo "$stderr"
    [[ $(grep -c 'joulemark: warning' <<<"$stderr") == 1 ]] &&
        grep 'joulemark: warning' <<<"$stderr" | grep -qF -- "$1"
}

never_warns() {
    ! grep 'joulemark: warning' <<<"$stderr" >&2
}

# column REPORT TABLE/COLUMN: print a dataset as a JSON array, with plain h5py.
column() {
    /usr/bin/python3 - "$@" <<'PYTHON'
import json, sys, h5py
data = h5py.File(sys.argv[1])[sys.argv[2]]
print(json.dumps((data.asstr() if data.dtype.kind in "SO" else data)[:].tolist()))
PYTHON
}

# collectors_of NODE [JOB]: print the pids, as the cluster sees them, of the
# processes that hold a job's directory in the node's spool.
collectors_of() {
    # shellcheck disable=SC2016
    as_admin bash -c 'for pid in $(pgrep -x joulemark-colle); do
        [[ $(readlink /proc/$pid/fd/* 2>&1) != *"$0/job-$1"${1:+[/.]}* ]] || echo $pid
    done' "$(spool_of "$1")" "${2:-}"
}

leaves_nothing_behind() {
    local left
    left=$(collectors_of n1 && collectors_of n2 &&
        find "$CLUSTER_DIR"/local/*/ "$WORKDIR" -name 'job-*' -o -name '*.parts')
    [[ -z $left ]] || { echo "$left" && false; }
}

# has_checkpoint_with NODE TEXT: the node's collector has saved that text.
has_checkpoint_with() {
    grep -qa "$2" "$(spool_of "$1")"/job-*/checkpoint-?
}

# submit ARGUMENT...: sbatch, with the output in the file `out`. Sets JOB.
submit() {
    # shellcheck disable=SC2034
    JOB=$(as_user sbatch --parsable -o out "$@")
}

job_is() {
    [[ $(as_admin squeue -h -t all -j "$JOB" -o %T) == "$1" ]]
}

# refuses STATUS TEXT ARGUMENT...: with one line, and nothing else.
refuses() {
    run --separate-stderr "-$1" joulemark "${@:3}"
    echo "$stderr"
    [[ -z $output && ${#stderr_lines[@]} == 1 && $stderr == *"$2"* ]]
}

fits_80_columns() {
    ! grep -E '^.{81}' >&2
}
