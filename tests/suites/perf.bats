#!/usr/bin/env bats
# The functions of real programs, against what perf finds in the same run.

load ../lib/helpers

setup() {
    perf --version >/dev/null || skip "needs perf"
    enter_workdir
}

# Both tools sample often, so that chance stays well below the tolerance.
profile_with_perf() {
    as_user perf record -q -N -B -e cpu-clock:u -F 1901 -o perf.data -- \
        joulemark run -o r.h5 --sample=1999 "$@"
}

# agrees_with_perf COMM: perf's top five named functions have the same shares, to
# within 3 points.
agrees_with_perf() {
    local share function count=0
    joulemark functions --json r.h5 >ours.json
    while IFS=$'\t' read -r share function; do
        jq -e --arg name "$function" --argjson share "$share" '
            (map(select(.object != "[kernel]").time_s) | add) as $all |
            (map(select(.function == $name).time_s) | add) * 100 / $all |
            debug | (. - $share | fabs) <= 3' ours.json || { echo "$share $function" && return 1; }
        echo "# $function: perf $share"
        count=$((count + 1))
    done < <(as_user perf report -q -i perf.data --stdio --comms "$1" --percentage relative \
        --sort symbol 2>/dev/null | sed -nE 's/^ *([0-9.]+)% +\[\.\] ([^0 ][^ ]*) *(- *)*$/\1\t\2/p' | head -5)
    ((count == 5))
}

@test "LAMMPS: the top functions agree with perf, and the pair time with its own table" {
    sed 's/^run .*/run 2000/' "$TESTS_DIR/data/melt.in" >melt.in
    chmod 644 melt.in
    profile_with_perf lmp -in melt.in -log none >out
    agrees_with_perf lmp
    # Its table is of the main loop, which is nearly all of the work in its library.
    jq -e --argjson own "$(awk '$1 == "Pair" { print $NF }' out)" '
        map(select(.object | tostring | startswith("liblammps"))) |
        (map(select(.function == "LAMMPS_NS::PairLJCut::compute").time_s) | add) * 100 /
        (map(.time_s) | add) | debug | (. - $own | fabs) <= 5' ours.json
}

@test "GROMACS: the top functions agree with perf" {
    printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' \
        '[ system ]' water '[ molecules ]' | as_user tee topol.top
    printf '%s\n' 'nsteps = 1500' 'dt = 0.001' 'coulombtype = pme' | as_user tee grompp.mdp
    as_user gmx -quiet solvate -cs spc216 -box 2.6 -o conf.gro -p topol.top
    as_user gmx -quiet grompp -maxwarn 2
    profile_with_perf gmx -quiet mdrun -ntmpi 1 -ntomp 1
    agrees_with_perf gmx
}
