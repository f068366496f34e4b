# An archive of synthetic jobs, which start at EPOCH_S unless delayed. Load it
# after helpers.

# shellcheck disable=SC2034
EPOCH_S=1800000000 # 2027-01-15T08:00:00 in UTC
OWNER_ID=60123    # a user without a name

# As the archive's user, for whom the caller stands in without root.
as_owner() {
    if is_root; then
        setpriv --reuid "$OWNER_ID" --regid "$OWNER_ID" --clear-groups "$@"
    else
        "$@"
    fi
}

# make_archive DIRECTORY: set ARCHIVE, and a configuration that names it.
make_archive() {
    export ARCHIVE=$1 JOULEMARK_CONF=$1.conf TZ=UTC
    mkdir -m 755 "$ARCHIVE"
    open_path_to "${ARCHIVE%/*}"
    if is_root; then chown "$OWNER_ID:$OWNER_ID" "$ARCHIVE"; fi
    as_owner mkdir -m 700 "$ARCHIVE/.incoming"
    printf '[site]\narchive = %s\n' "$ARCHIVE" >"$JOULEMARK_CONF"
    chmod 644 "$JOULEMARK_CONF"
}

# deliver ID USER [OPTION...]: leave a job's parts as its nodes do, in PARTS. The
# options are those of tests/parts/generate, and SHAPE has its numbers.
deliver() {
    local id=$1 user=$2 shape
    read -ra shape <<<"${SHAPE:-2 2 2 11 2}"
    PARTS=$ARCHIVE/.incoming/test.${USER_IDS[$user]}.joulemark-$id.parts
    as_owner "$JOULEMARK_BUILD/tests/parts/generate" \
        --set "job_id=${id%-r*}" --set "user=$user" --set cluster=test \
        --set "uid=${USER_IDS[$user]}" --set partition=batch \
        --set "account=${USER_ACCOUNTS[$user]}" "${@:3}" "$PARTS" "${shape[@]}"
}

add_parts() {
    as_owner joulemark archive add --archive "$ARCHIVE" "$PARTS"
}

# file_job ID USER [OPTION...]
file_job() {
    deliver "$@" && add_parts
}

# reports_of ID: print the paths.
reports_of() {
    find "$ARCHIVE" -name "joulemark-$1[.-]*.h5"
}

# The commands look at all time in these.
acct() {
    joulemark acct -S 2000-01-01 "$@"
}

# lists "ID..." [OPTION...]: acct lists just these jobs, in this order.
lists() {
    local ids
    ids=$(acct -nP -o JobID "${@:2}") || return
    [[ ${ids//$'\n'/ } == "$1" ]] || { echo "${*:2} lists: $ids" && false; }
}
