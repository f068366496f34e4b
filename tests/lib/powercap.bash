# A powercap tree whose counters the job itself advances, so that the energy is
# known exactly however loaded the machine is.

ZONE_RANGE_UJ=100000000

# make_zone ROOT ZONE NAME: a counter that is 30 J short of its wrap.
make_zone() {
    local zone=$1/sys/class/powercap/$2
    as_user mkdir -p "$zone"
    echo "$3" >"$zone/name"
    echo "$ZONE_RANGE_UJ" >"$zone/max_energy_range_uj"
    echo $((ZONE_RANGE_UJ - 30000000)) >"$zone/energy_uj"
}

# Write ./burn ROOT STEPS, which ten times a second adds 10 J to each package,
# 6 J to each core zone and 2 J to each DRAM zone. It first waits out the site's
# minimum interval.
make_burner() {
    cat >burn <<'SCRIPT'
#!/bin/bash
declare -A JOULES=([package]=10 [core]=6 [dram]=2)
for ((step = 0; step < $2; step++)); do
    sleep 0.1
    for zone in "$1"/sys/class/powercap/*; do
        name=$(<"$zone/name") range=$(<"$zone/max_energy_range_uj")
        energy=$(($(<"$zone/energy_uj") + JOULES[${name%-*}] * 1000000))
        echo $((energy % range)) >"$zone/next"
        mv "$zone/next" "$zone/energy_uj"
    done
done
SCRIPT
    chmod 755 burn
}
