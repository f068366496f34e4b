# A mount namespace in which dpkg can install for real. What it writes goes to
# overlays in memory, and the machine stays as it is. Needs root.

# in_private_root COMMAND...
in_private_root() {
    nsenter --target "${PRIVATE_ROOT_PID:?}" --mount env --chdir="$PWD" "$@"
}

has_own_mounts() {
    local mounts
    mounts=$(readlink "/proc/$1/ns/mnt") && [[ $(<"/proc/$1/comm") == sleep ]] &&
        [[ $mounts != "$(readlink /proc/self/ns/mnt)" ]]
}

# For setup_file. The namespace ends with the suite.
private_root_start() {
    local layers=$BATS_FILE_TMPDIR/layers directory layer
    setpriv --pdeathsig KILL unshare --mount --propagation private \
        sleep infinity </dev/null &>/dev/null 3>&- &
    wait_until has_own_mounts $!
    export PRIVATE_ROOT_PID=$!
    mkdir "$layers"
    in_private_root mount -t tmpfs tmpfs "$layers"
    for directory in /etc /usr /var/cache /var/lib /var/log /var/spool; do
        layer=$layers/${directory//\//-}
        in_private_root mkdir -p "$layer/upper" "$layer/work"
        in_private_root mount -t overlay overlay "$directory" \
            -o "lowerdir=$directory,upperdir=$layer/upper,workdir=$layer/work"
    done
}

private_root_stop() {
    [[ -z ${PRIVATE_ROOT_PID:-} ]] || kill "$PRIVATE_ROOT_PID"
}
