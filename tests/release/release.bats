#!/usr/bin/env bats
# The builds that are too slow for every check. Each takes a minute or two.
# shellcheck disable=SC2154

load ../lib/helpers
load ../lib/report
load ../lib/install
load ../lib/private_root

setup() { enter_workdir; }
teardown() { private_root_stop; }

# configure_in DIRECTORY OPTION...: the source, for a build in that new directory.
configure_in() {
    mkdir "$1" && quietly env --chdir="$1" "$SOURCE_DIR/configure" "${@:2}"
}

@test "make distcheck passes" {
    configure_in build "$SLURM_OPTION"
    quietly make -C build -j"$(nproc)" distcheck
}

@test "the RPM is tied to its Slurm, and keeps the merge closed" {
    hash rpmbuild rpmlint || skip "needs rpm and rpmlint"
    read -r _ version < <("${JOULEMARK_SLURM:-/usr}/sbin/slurmd" -V)
    release=$(cut -d . -f 1,2 <<<"$version")
    make_tarball "$PWD"
    quietly rpmbuild -tb --nodeps --nocheck --define "_topdir $PWD/rpm" \
        ${JOULEMARK_SLURM:+--define "slurm_prefix $JOULEMARK_SLURM"} joulemark-*.tar.gz
    package=$(compgen -G "rpm/RPMS/*/joulemark-[0-9]*.slurm$release.*.rpm")
    if [[ -z ${JOULEMARK_SLURM:-} ]]; then
        rpm -qp --requires "$package" | grep -x "slurm >= $release"
        rpm -qp --conflicts "$package" | grep -x "slurm >= $release.999"
    fi
    run -0 rpm -qp --queryformat '[%{FILEMODES:perms} %{FILEFLAGS:fflags} %{FILENAMES}\n]' \
        "$package"
    grep -x -e '-rwx--x--x  .*/joulemark-merge' <<<"$output"
    grep -x -e '-rw-r--r-- cn /etc/joulemark.conf' <<<"$output"
    grep -x -e '-r..r..r..  .*/slurm/joulemark.so' <<<"$output"
    rpmlint "$SOURCE_DIR/scripts/packaging/joulemark.spec"
}

@test "the package without Slurm leaves Slurm alone, and has joulemark run" {
    require_root "to install a package"
    DEB_BUILD_OPTIONS='nocheck noautodbgsym' \
        quietly "$SOURCE_DIR/scripts/build-deb" --without-slurm
    [[ $(dpkg-deb --field joulemark_*+noslurm_*.deb Depends) != *slurm* ]]
    private_root_start
    in_private_root dpkg --install joulemark_*.deb
    [[ -z $(in_private_root find /etc/slurm -name '*joulemark*') ]]
    in_private_root /usr/bin/joulemark run -o r.h5 true
    in_private_root /usr/bin/joulemark show --json r.h5 | jq -e .complete
}

@test "without libpfm4 it reads reports, and says why it cannot make one" {
    INSTALLED=$PWD/prefix
    configure_in build --prefix="$INSTALLED" --without-slurm \
        ac_cv_header_perfmon_pfmlib_h=no
    quietly make -C build -j"$(nproc)" install
    install -m 644 "$TESTS_DIR/data/format-1/report.h5" .
    holds 'length > 0' ranks report.h5
    joulemark html report.h5 -o page.html
    for command in 'run true' doctor events; do
        # shellcheck disable=SC2086
        refuses 1 "was built without libpfm4" $command
    done
    quietly make -C build uninstall
    [[ -z $(find prefix ! -type d) ]]
}
