#!/usr/bin/env bats
# The Debian package, built from the tarball and installed by dpkg under a
# running Slurm.
# shellcheck disable=SC2016,SC2034,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/install
load ../lib/private_root

INSTALLED=/usr
LINK=/etc/slurm/plugstack.conf.d/joulemark.conf
CLUSTER_WRAPPER=(in_private_root)

setup_file() {
    local line='include /etc/slurm/plugstack.conf'
    command -v dpkg-buildpackage >/dev/null || return 0
    cd "$BATS_FILE_TMPDIR" || return
    make_tarball "$PWD"
    mkdir source
    tar -C source --strip-components=1 -xf joulemark-*.tar.gz
    DEB_BUILD_OPTIONS='nocheck noautodbgsym' \
        quietly source/scripts/build-deb "$SLURM_OPTION"
    rm -rf source
    PACKAGE=$(realpath joulemark_*.deb)
    export PACKAGE
    is_root || return 0
    private_root_start
    # Else each run of dpkg would index all of the machine's man pages.
    in_private_root rm -f /var/lib/man-db/auto-update
    in_private_root dpkg --purge joulemark
    [[ -z ${JOULEMARK_SLURM:-} ]] || line+='.d/*.conf'
    CLUSTER_DIR=$(mktemp -d "$(public_tmp)/jm.XXXXXX")
    export CLUSTER_DIR
    cluster up --owner $$ --plugstack "$line"
}

teardown_file() { cluster_stop && private_root_stop; }

setup() {
    [[ ${PACKAGE:-} ]] || skip "needs Debian's tools"
    enter_workdir
}

teardown() {
    [[ ${CLUSTER_DIR:-} ]] || return 0
    cluster_settle
    in_private_root dpkg --purge joulemark
    in_private_root rm -f "$LINK" "${LINK%/*}/site.conf"
}

install_package() {
    require_root "to install a package"
    run -0 in_private_root dpkg --install "$PACKAGE"
    cluster restart n1 && cluster restart n2
}

# Neither srun nor the nodes have a word to say, with the plugin or without it.
slurm_is_silent() {
    local before
    before=$(cat "$CLUSTER_DIR"/log/n?.log | grep -ci 'error.*\(spank\|joulemark\)' || true)
    [[ $(as_user srun -N2 echo ran 2>&1) == $'ran\nran' ]]
    wait_for_empty_queue
    (($(cat "$CLUSTER_DIR"/log/n?.log | grep -ci 'error.*\(spank\|joulemark\)') == before))
}

# flags_in_srun COUNT: how often the plugin is loaded.
flags_in_srun() {
    (($(as_user srun --help | grep -c -e --joulemark-output) == $1))
}

@test "the tarball has the project's files, and no others but the build system" {
    require_git_clone
    source_git ls-files | grep -vE '(^|/)\.' | sort >project
    source_git ls-files --others --exclude-standard | sort >new
    tar -tf "$BATS_FILE_TMPDIR"/joulemark-*.tar.gz | cut -d / -f 2- |
        grep -vE '^$|/$|(^|/)\.|^build-aux/' |
        grep -vxE 'Makefile.in|aclocal.m4|config.h.in|configure' | sort >tarball
    diff project <(comm -23 tarball new)
}

@test "the package is tied to the release of Slurm that it was built for" {
    read -r _ version < <("${JOULEMARK_SLURM:-/usr}/sbin/slurmd" -V)
    release=$(cut -d . -f 1,2 <<<"$version")
    [[ $(dpkg-deb --field "$PACKAGE" Version) == *"+slurm$release" ]]
    depends=$(dpkg-deb --field "$PACKAGE" Depends)
    if [[ ${JOULEMARK_SLURM:-} ]]; then
        [[ $depends != *slurm* ]]
    else
        [[ $depends =~ slurm[a-z-]*" (>= $release), slurm"[a-z-]*" (<< "([^\)]+) ]]
        dpkg --compare-versions "$release.99" lt "${BASH_REMATCH[1]}"
        dpkg --compare-versions "${BASH_REMATCH[1]}" lt "${release%.*}.$((10#${release#*.} + 1))"
    fi
}

@test "lintian finds no error and gives no warning" {
    lintian --fail-on error,warning "$PACKAGE"
}

@test "the package has all its files, and only the merge is closed to users" {
    dpkg-deb --contents "$PACKAGE" >contents
    for file in etc/joulemark.conf slurm/joulemark.so libjoulemark-pmpi.so \
        man1/joulemark.1.gz man5/joulemark.conf.5.gz man7/joulemark-slurm.7.gz \
        completions/joulemark pkgconfig/joulemark.pc docs/site.md; do
        grep -q "^-rw-r--r-- root/root .*/$file\$" contents
    done
    grep -q '^-rwxr-xr-x .*/etc/enroot/hooks.d/50-joulemark.sh$' contents
    run -0 grep -vE '^(-rw-r--r--|[-d]rwxr-xr-x|l.{9}) root/root ' contents
    [[ ${#lines[@]} == 1 && $output == "-rwx--x--x root/root "*/joulemark-merge ]]
}

@test "installed, srun --joulemark and joulemark run profile an MPI program" {
    install_package
    doctor_is_content
    # The nodes share /var/spool.
    in_private_root sed -i "s|^#spool = .*|spool = $(spool_of %n)|" /etc/joulemark.conf
    build_solver
    srun_does_the_main_job
    run_does_the_main_job
    run -1 grep PATH < <(readelf --dynamic solver)
    as_user man --warnings joulemark.conf | grep -F /etc/joulemark.conf
}

@test "pkg-config finds the Fortran module" {
    install_package
    printf '%s\n' 'use joulemark' "call joulemark_phase_begin('x')" end >marks.f90
    as_user sh -c 'gfortran marks.f90 $(pkg-config --cflags --libs joulemark) && ./a.out'
}

@test "a job without the flag gets no collector until a default is set" {
    install_package
    run -1 as_user srun -w n1 pgrep -x joulemark-colle
    in_private_root sed -i 's/^#\(default =\).*/\1 energy/' /etc/joulemark.conf
    as_user srun -w n1 pgrep -x joulemark-colle
    holds .complete show "$(the_report)"
}

@test "Slurm stays silent through install, upgrade, remove and purge" {
    install_package
    slurm_is_silent
    as_user srun --joulemark true
    in_private_root sed -i 's/^#pue/pue/' /etc/joulemark.conf
    in_private_root dpkg --install "$PACKAGE"
    flags_in_srun 1

    in_private_root dpkg --remove joulemark
    slurm_is_silent
    flags_in_srun 0
    in_private_root grep -x 'pue = 1.2' /etc/joulemark.conf

    in_private_root dpkg --install "$PACKAGE"
    flags_in_srun 1
    in_private_root dpkg --purge joulemark
    cluster restart n1
    slurm_is_silent
    run -0 in_private_root find /etc /usr/{bin,include,lib,libexec,share} /var/spool \
        -maxdepth 3 -name '*joulemark*'
    [[ -z $output ]]
}

@test "a line that the site wrote is kept, and gets no second one" {
    require_root "to install a package"
    line="optional $(dpkg-deb --contents "$PACKAGE" | grep -o '/usr/lib.*/joulemark.so')"
    for file in "$LINK" "${LINK%/*}/site.conf"; do
        in_private_root install -D -m 644 /dev/stdin "$file" <<<"$line"
        run -0 in_private_root dpkg --install "$PACKAGE"
        [[ $output == *"keeping the line for the plugin in $file"* ]]
        flags_in_srun 1
        run -0 in_private_root dpkg --purge joulemark
        [[ $output == *"take the line for the plugin out of $file"* ]]
        [[ $(in_private_root cat "$file") == "$line" ]]
        in_private_root rm "$file"
    done
}

@test "build-deb refuses what it cannot build, before it starts" {
    run -1 "$SOURCE_DIR/scripts/build-deb" --with-slurm="$PWD"
    [[ $output == *"there is no $PWD/include/slurm/"*libslurm-dev* ]]
    run -1 "$SOURCE_DIR/scripts/build-deb" --with-slurm /opt/slurm
    [[ $output == *"write it as --with-slurm=PREFIX" ]]
}
