# shellcheck shell=bash
# The Debian and Ubuntu packages that the scripts need, and installing them.

BUILD_PACKAGES=(
    autoconf automake gcc libc6-dev libtool make pkg-config
    libhdf5-dev libinih-dev libjansson-dev libpfm4-dev
    libacl1-dev libcsv-dev libdw-dev libsqlite3-dev zlib1g-dev
)
SLURM_PACKAGES=(
    libslurm-dev slurm-client slurm-wlm-basic-plugins slurmctld slurmd
)
# Slurm's PMIx plugin opens libpmix.so, which is in the -dev package.
CLUSTER_PACKAGES=(
    iproute2 libnss-wrapper libopenmpi-dev libpmix-dev mount munge openmpi-bin
    procps tini util-linux
)
# shellcheck disable=SC2034
LINT_PACKAGES=(
    clang-format clang-tidy git libcmocka-dev mypy node-typescript pyflakes3
    shellcheck
)
# shellcheck disable=SC2034
TEST_PACKAGES=(
    mariadb-server prometheus slurm-wlm-hdf5-plugin slurmdbd strace time
    bats binutils g++ gcovr gfortran hdf5-tools jq lammps libcmocka-dev
    clang e2fsprogs libmpich-dev mpich python3-h5py python3-mpi4py python3-pandas
    bash-completion build-essential debhelper lintian musl-tools
    gromacs libomp-dev
)
# shellcheck disable=SC2034
PRODUCTION_PACKAGES=(debian-archive-keyring mmdebstrap qemu-system-x86)
# shellcheck disable=SC2034
APPLICATION_PACKAGES=(
    gromacs openfoam openfoam-examples quantum-espresso quantum-espresso-data
)
# Ubuntu 22.04 has libFuzzer in clang's own packages.
if ! grep -qsx 'VERSION_CODENAME=jammy' /etc/os-release; then
    TEST_PACKAGES+=(libclang-rt-dev)
fi
# Ubuntu has Chromium only as a snap. Without one in PATH, its tests are skipped.
if grep -qsx 'ID=debian' /etc/os-release; then
    TEST_PACKAGES+=(chromium chromium-driver curl linux-perf poppler-utils)
fi

DAEMON_PACKAGES=(mariadb-server munge prometheus slurmctld slurmd slurmdbd)
START_POLICY=/usr/sbin/policy-rc.d

# missing_packages PACKAGE...: print those that are not installed.
missing_packages() {
    local package installed
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} \n')
    for package; do
        [[ $installed == *$'\n'"installed $package "* ||
            $installed == "installed $package "* ]] || echo "$package"
    done
}

# Debian's Slurm would replace or shadow one that came from elsewhere.
has_other_slurm() {
    [[ ${JOULEMARK_SLURM:-} ]] ||
        { command -v srun >/dev/null && [[ $(missing_packages slurm-client) ]]; }
}

apt_get() {
    "${SUDO[@]}" env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 \
        apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0 "$@" </dev/null
}

# Debian starts and enables a daemon when it installs it. A machine's own start
# policy, if it has one, stays in charge of the starting.
install_without_daemons() (
    local daemon daemons status=0
    mapfile -t daemons < <(missing_packages "${DAEMON_PACKAGES[@]}")
    if [[ ! -e $START_POLICY ]]; then
        trap '"${SUDO[@]}" rm -f "$START_POLICY"' EXIT
        printf '#!/bin/sh\nexit 101\n' |
            "${SUDO[@]}" install -m 755 /dev/stdin "$START_POLICY"
    fi
    quietly apt_get "$@" || status=$?
    for daemon in "${daemons[@]}"; do
        daemon=${daemon%-server}
        [[ ! -e /etc/init.d/$daemon ]] ||
            "${SUDO[@]}" /usr/sbin/update-rc.d "$daemon" disable
    done
    return "$status"
)

# install_packages PACKAGE...: those, and what the build and a cluster need.
install_packages() {
    local wanted=("${BUILD_PACKAGES[@]}" "${CLUSTER_PACKAGES[@]}" "$@")
    local missing install plan SUDO=()
    # Elsewhere, configure and the scripts name what is missing.
    command -v apt-get >/dev/null || return 0
    has_other_slurm || wanted+=("${SLURM_PACKAGES[@]}")
    mapfile -t missing < <(missing_packages "${wanted[@]}" | sort -u)
    ((${#missing[@]})) || return 0
    if ! is_root; then
        command -v sudo >/dev/null ||
            die "packages are missing and there is no sudo: as root, run" \
                "apt-get install ${missing[*]}"
        SUDO=(sudo)
    fi
    echo "Installing ${missing[*]}"
    install=(install --yes --no-install-recommends --no-remove "${missing[@]}")
    apt_get update || echo "Going on with the package lists as they are" >&2
    plan=$(apt_get --simulate "${install[@]}") ||
        die "apt-get cannot install the packages: see above"
    if grep -E '^Inst \S*(slurm|munge)\S* \[' <<<"$plan" >&2; then
        die "that would upgrade this machine's Slurm, as above: if you want" \
            "that, run apt-get install ${missing[*]}"
    fi
    install_without_daemons "${install[@]}" ||
        die "apt-get could not install the packages: see above"
}
