# Changes to one node of the private cluster. They need root, and last until
# `restore_nodes` or the cluster's end. Load it after helpers.
# shellcheck disable=SC2016

LIBEXEC=$JOULEMARK_PREFIX/libexec/joulemark
NODE_MOUNTS=()

# mount_on NODE TARGET MOUNT_ARGUMENT...
mount_on() {
    on_node "$1" mount "${@:3}" "$2"
    NODE_MOUNTS+=("$1 $2")
}

restore_nodes() {
    local mount
    for mount in "${NODE_MOUNTS[@]}"; do
        on_node "${mount%% *}" umount --lazy "${mount#* }"
    done
    NODE_MOUNTS=()
}

# wrap_program NODE NAME SHELL_CODE: run the code in place of that program of
# libexec. It finds the real one in $REAL.
wrap_program() {
    local wrapper=$BATS_TEST_TMPDIR/$1-$2
    mkdir -m 755 "$wrapper.real"
    cp -p "$LIBEXEC/$2" "$wrapper.real"
    printf '#!/bin/sh\nREAL=%s\n%s\n' "$wrapper.real/$2" "$3" >"$wrapper"
    chmod 755 "$wrapper"
    mount_on "$1" "$LIBEXEC/$2" --bind "$wrapper"
}

# capture_syslog NODE: give the node a /dev/log of its own, for `logged`.
capture_syslog() {
    local devices=$CLUSTER_DIR/local/$1/dev
    on_node "$1" sh -ec 'mkdir "$0"; mount -t tmpfs -o mode=755 tmpfs "$0"
        cp -ax /dev/. "$0"; rm -f "$0/log"
        mount --rbind /dev/shm "$0/shm"; mount --rbind /dev/pts "$0/pts"
        mount --rbind "$0" /dev' "$devices"
    on_node "$1" setsid --fork /usr/bin/python3 -c 'import os, socket, sys
log = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
os.umask(0)
log.bind("/dev/log")
while True:
    print(log.recv(4096).decode(errors="replace"), flush=True)' \
        >"$CLUSTER_DIR/log/$1.syslog" 2>&1 </dev/null 3>&-
    wait_until on_node "$1" test -S /dev/log
}

# logged NODE REGEX: the collector has told the node's syslog that.
logged() {
    grep -E "joulemark-collect\[[0-9]+\]: $2" "$CLUSTER_DIR/log/$1.syslog"
}
