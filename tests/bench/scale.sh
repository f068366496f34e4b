# shellcheck shell=bash
# What the benchmarks of the merge and of acct share.

# shellcheck source=../../scripts/lib/common.sh
source "$SOURCE_DIR/scripts/lib/common.sh"
# shellcheck source=../../scripts/lib/build.sh
source "$SOURCE_DIR/scripts/lib/build.sh"
# shellcheck source=../../scripts/lib/packages.sh
source "$SOURCE_DIR/scripts/lib/packages.sh"

# prepare PACKAGE...: build, and change to WORK, which the caller removes.
prepare() {
    umask 022
    forget_outer_slurm
    install_packages "$@"
    choose_build check
    configure_build --enable-werror && install_build
    quietly run_make tests/parts/generate tests/bench/rows
    PATH=$JOULEMARK_PREFIX/bin:$JOULEMARK_BUILD/tests/parts:$PATH
    WORK=$(mktemp -d "$(public_tmp)/jm.XXXXXX")
    chmod 755 "$WORK"
    cd "$WORK" || return
}

# measure NAME COMMAND...: its output goes to NAME.out.
measure() {
    /usr/bin/time -a -o "$1.times" -f '%e %U %S %M' "${@:2}" >"$1.out"
}

# least NAME wall|cpu|memory: print the least over the rounds, in s or MB.
least() {
    awk -v what="$2" '{ print what == "wall" ? $1 : what == "cpu" ? $2 + $3 : $4 / 1000 }' \
        "$1.times" | sort -g | sed -n 1p
}

# ratio TOP BOTTOM
ratio() {
    awk -v top="$1" -v bottom="$2" 'BEGIN { printf "%.2f", top / bottom }'
}
