# shellcheck shell=bash
# The root directory of the production cluster's guests, their disk, and the
# package that is built for them. The disk has nothing of Joulemark's, so after a
# change to the code only the package is made again.

CACHE=$(public_tmp)/joulemark-production-$EUID
ROOT=$CACHE/root
DISK=$CACHE/disk.img

DEBIAN_RELEASE=trixie
# The last two are for a Slurm from elsewhere that has namespace/linux.
GUEST_PACKAGES="build-essential, ccache, dbus, iproute2, kmod, libopenmpi-dev,
    libpmix-dev, libslurm-dev, linux-image-amd64, munge, nfs-kernel-server,
    openmpi-bin, procps, slurm-client, slurmctld, slurmd, systemd-sysv, udev, zstd,
    libjson-c5, libyaml-0-2"

claim_cache() {
    is_root || die "the guests need root"
    mkdir -m 700 "$CACHE" 2>/dev/null || true
    [[ -O $CACHE && ! -L $CACHE ]] ||
        die "cannot make $CACHE, or it is not yours: set TMPDIR"
}

# There is one for each clone and Slurm.
package_path() {
    local sum
    read -r sum _ < <(cksum <<<"$SOURCE_DIR $SLURM")
    echo "$CACHE/joulemark-$sum.deb"
}

# in_root [VARIABLE=VALUE...] COMMAND...: run it in the guests' root directory, but
# on this machine. The clone is /source there.
# shellcheck disable=SC2016
in_root() {
    local binds=(/dev /dev "$SOURCE_DIR" /source "$CACHE/ccache" /ccache)
    [[ -z $SLURM ]] || binds+=("$SLURM" "$SLURM")
    mkdir -p "$CACHE/ccache"
    unshare --mount --pid --kill-child --mount-proc="$ROOT/proc" bash -ec '
        until [[ $1 == -- ]]; do
            mount --mkdir --rbind "$1" "$0$2"
            shift 2
        done
        exec chroot "$0" "${@:2}"' "$ROOT" "${binds[@]}" -- \
        env -u TMPDIR LC_ALL=C.UTF-8 DEBIAN_FRONTEND=noninteractive \
        PATH=/usr/lib/ccache:/usr/sbin:/usr/bin CCACHE_DIR=/ccache "$@"
}

# shellcheck disable=SC2016
bootstrap() {
    local mirror
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    [[ $mirror ]] || die "apt knows no Debian mirror: run apt-get update"
    echo "Installing Debian $DEBIAN_RELEASE in $ROOT, which takes some minutes"
    rm -rf --one-file-system "$ROOT.new"
    quietly mmdebstrap --mode=root --variant=apt --dpkgopt=force-unsafe-io \
        --include=dpkg-dev "$DEBIAN_RELEASE" "$ROOT.new" "$mirror"
    printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$ROOT.new/usr/sbin/policy-rc.d"
    # An emulated processor is slow to unpack all drivers.
    mkdir -p "$ROOT.new/etc/initramfs-tools/conf.d"
    echo MODULES=list >"$ROOT.new/etc/initramfs-tools/conf.d/few"
    printf '%s\n' virtio_pci virtio_blk ext4 crc32c >"$ROOT.new/etc/initramfs-tools/modules"
    mv "$ROOT.new" "$ROOT"
}

# satisfy RELATIONS: install what is missing of these, as in a Depends field.
satisfy() {
    local relations=${1//$'\n'/}
    ! in_root dpkg-checkbuilddeps -d "$relations" "$CONTROL" 2>/dev/null || return 0
    cp /etc/resolv.conf /etc/hosts "$ROOT/etc/"
    quietly in_root apt-get update
    quietly in_root apt-get satisfy --yes --no-install-recommends "$relations"
    in_root apt-get clean
}

# The build is in a new directory each time, which ccache must overlook.
build_package() {
    rm -f "$ROOT"/var/tmp/joulemark*
    quietly in_root CCACHE_BASEDIR=/tmp CCACHE_NOHASHDIR=1 \
        DEB_BUILD_OPTIONS="nocheck noautodbgsym parallel=$(nproc)" \
        /source/scripts/build-deb ${SLURM:+"--with-slurm=$SLURM"} /var/tmp
    mv "$ROOT"/var/tmp/joulemark_*.deb "$(package_path)"
}

# The guest's own script starts the daemons, once it has configured them.
prepare_boot() {
    rm -f "$ROOT/etc/hostname"
    cat >"$ROOT/etc/systemd/system/guest.service" <<'UNIT'
[Unit]
After=dbus.service munge.service
[Service]
ExecStartPre=mount --mkdir -t 9p -o trans=virtio,cache=none share /share
ExecStart=/bin/bash /share/boot
TimeoutStartSec=infinity
[Install]
WantedBy=multi-user.target
UNIT
    in_root systemctl --quiet enable guest
    in_root systemctl --quiet disable slurmd slurmctld nfs-server
    in_root systemctl --quiet mask timers.target getty.target
}

# make_disk DIRECTORY FILE: the file is sparse.
make_disk() {
    rm -f "$2.new"
    quietly mkfs.ext4 -d "$1" "$2.new" 8G
    mv "$2.new" "$2"
}

production_build() {
    local CONTROL=/source/scripts/packaging/debian/control lock
    [[ $(uname -m) == x86_64 ]] || die "the guests are x86-64, and this machine is not"
    [[ -z $SLURM || -x $SLURM/sbin/slurmd ]] || die "there is no $SLURM/sbin/slurmd"
    exec {lock}<"$CACHE"
    flock "$lock"
    [[ -d $ROOT ]] || bootstrap
    satisfy "$GUEST_PACKAGES, $(sed -n '/^Build-Depends:/,/^[^ ]/s/^ //p' \
        "$SOURCE_DIR${CONTROL#/source}")"
    build_package
    satisfy "$(dpkg-deb --field "$(package_path)" Depends)"
    if [[ $ROOT/var/lib/dpkg/status -nt $DISK || ${BASH_SOURCE[0]} -nt $DISK ]]; then
        prepare_boot
        make_disk "$ROOT" "$DISK"
    fi
}
