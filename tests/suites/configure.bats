#!/usr/bin/env bats
# What configure says and decides.

load ../lib/helpers

setup() { cd "$BATS_TEST_TMPDIR" || return; }

configure() {
    "$SOURCE_DIR/configure" "$@" | tr -s ' '
    return "${PIPESTATUS[0]}"
}

# make_slurm PREFIX FUNCTION...: a Slurm 31.02, as far as configure looks at it.
make_slurm() {
    mkdir -p "$1/include/slurm" "$1/lib"
    printf 'void %s(void) {}\n' "${@:2}" | cc -x c -shared -o "$1/lib/libslurm.so" -
    echo '#define SLURM_VERSION_NUMBER 0x1f0203' >"$1/include/slurm/spank.h"
}

@test "the summary gives the Slurm under the prefix, and the real places" {
    make_slurm slurm slurm_{forward_data,conf_get_addr,conf_lock,xfree}
    run -0 configure --with-slurm=slurm/ --prefix=/opt/jm
    [[ $output == *"Slurm plugin: for Slurm 31.02 in $PWD/slurm"$'\n'* ]]
    [[ $output == *"plugstack.conf: optional /opt/jm/lib/slurm/joulemark.so"* ]]
    [[ $output == *"configuration: /opt/jm/etc/joulemark.conf"* ]]
    [[ $output == *"collector: yes"* ]]
}

@test "a prefix without Slurm does not fall back on the distribution's" {
    run -1 configure --with-slurm="$PWD"
    [[ $output == *"there is no $PWD/include/slurm/spank.h"* ]]
}

@test "all missing packages are named at once" {
    run -1 configure PKG_CONFIG_LIBDIR="$PWD" PKG_CONFIG_PATH= ac_cv_lib_hdf5_H5open=no \
        ac_cv_lib_csv_csv_init=no ac_cv_header_perfmon_pfmlib_h=no \
        ac_cv_header_slurm_spank_h=no
    [[ $output == *--with-slurm=PREFIX*--without-slurm* ]]
    # Each list is that of the packaging, but for the tools.
    diff <(sed -n 's/.*apt-get install //p' <<<"$output" | xargs -n 1 | sort) \
        <(grep -oE '^ \S+-dev' "$SOURCE_DIR/scripts/packaging/debian/control" |
            xargs printf '%s\n' libslurm-dev | sort)
    diff <(sed -n 's/.*dnf install //p' <<<"$output" | xargs -n 1 | sort) \
        <(sed -n 's/^BuildRequires: *\(.*-devel\)/\1/p' \
            "$SOURCE_DIR/scripts/packaging/joulemark.spec" | grep -v python | sort)
}

@test "a reader of reports needs neither Slurm nor libpfm4" {
    run -0 configure --without-slurm \
        ac_cv_header_perfmon_pfmlib_h=no ac_cv_header_slurm_spank_h=no
    [[ $output == *"Slurm plugin: no"*"collector: no"*libpfm4-dev* ]]
    make --dry-run >plan
    grep -q 'agg/cli/show\.c' plan
    run -1 grep -E 'spank/(plugin|sensors|probe)/.*\.c' plan
}

@test "the RPM spec has the project's version" {
    read -r _ version < <(joulemark --version)
    grep -xE "Version: +$version" "$SOURCE_DIR/scripts/packaging/joulemark.spec"
}

@test "a Slurm that cannot pass messages between nodes is refused" {
    make_slurm slurm slurm_conf_{get_addr,lock}
    run -1 configure --with-slurm=slurm
    [[ $output == *"cannot link slurm_forward_data from libslurm"* ]]
}
