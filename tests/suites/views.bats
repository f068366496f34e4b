#!/usr/bin/env bats
# Filters, show, bandwidth, diff and export, on a synthetic job: see
# tests/parts/synthetic.h for what it did.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report

setup() { enter_workdir; }

# make_report FILE [OPTION...] parts [NODES [RANKS_PER_NODE [PHASES ...]]]
make_report() {
    "$JOULEMARK_BUILD/tests/parts/generate" "${@:2}"
    joulemark merge -o "$1" parts
    rm -r parts
}

@test "tables are filtered by step, rank, node and phase" {
    make_report r.h5 parts 12 2
    holds 'map(.rank) == [0, 1, 5, 22, 23]' ranks r.h5 --rank ' 0 - 1,5, 22-'
    holds 'map(.node) == ["n2", "n3", "n10", "n12"]' nodes r.h5 --node 'n[2-3,10],N12'
    holds 'map(.rank) == [2]' ranks r.h5 --node n2 --rank 0-2 --step 0
    holds '. == []' ranks r.h5 --step batch
    holds 'map(.phase) == ["phase0/phase1"]' phases r.h5 --phase PHASE1
    holds 'map(.phase) == ["phase2", "phase2/phase3"]' phases r.h5 --phase 'phase2*'
    holds 'length > 0 and all(.node == "n4")' energy r.h5 --node n4
    holds 'map(.rule) == ["straggler"]' findings r.h5 --rank 1
    holds '. == []' findings r.h5 --node n2
}

@test "a filter brings the breakdown that it needs" {
    make_report r.h5 parts
    holds 'map([.rank, .phase]) == [[3, "phase2"]]' ranks r.h5 --phase phase2 --rank 3
    holds 'map(.phase) | unique == ["phase0", "phase0/phase1"]' calls r.h5 --phase phase0
    holds 'map(select(.call == "MPI_Send") | [.rank, .count]) == [[2, 400]]' \
        calls r.h5 --rank 2
}

@test "ranks far apart are found without reading those between" {
    make_report r.h5 parts 48 128 8 0 0
    joulemark phases r.h5 --by-rank --csv | awk -F, 'NR == 1 || $2 == 3 || $2 > 6000' >wanted
    joulemark phases r.h5 --rank 3,6001- --csv | cmp - wanted
}

@test "--top gives the largest, or the first by --sort" {
    make_report r.h5 parts
    holds 'map(.rank) == [1]' ranks r.h5 --top 1
    holds 'map(.rank) == [3, 2]' ranks r.h5 --top 2 --sort -rank
    holds 'length == 4' ranks r.h5 --top 99
}

@test "a bad filter is refused with its cause" {
    make_report r.h5 parts
    refuses 2 "not a list such as 0-3,8" ranks r.h5 --rank 3-1
    refuses 2 "not a count" ranks r.h5 --top 0
    refuses 2 "given twice" ranks r.h5 --rank 1 --rank 2
    refuses 2 "--phase does not apply" nodes r.h5 --phase x
    refuses 1 "did you mean 'phase0'" phases r.h5 --phase phsae0
    refuses 1 "no node 'n[7-9]'" ranks r.h5 --node 'n[7-9]'
}

@test "show is one screen, whatever there is to say" {
    local long
    long=$(printf 'long%.0s' {1..20})
    make_report r.h5 --traffic --killed --prefix "$long" parts 12 8 16
    run -0 joulemark show r.h5
    ((${#lines[@]} <= 24))
    fits_80_columns <<<"$output"
    [[ $output == *"time limit"*"hang: "*Energy*Efficiency*Phases*Bandwidth* ]]
    joulemark findings r.h5 | fits_80_columns
    holds '(.load_balance * .communication_efficiency - .parallel_efficiency
        | fabs) < 1e-9 and .findings > 0' show r.h5
}

@test "bandwidth sets each rank against the median and its socket" {
    local ranks
    make_report r.h5 --traffic parts 2 4
    ranks=$(joulemark ranks r.h5 --json)
    holds "$ranks"' as $all | ($all | map(.mem_bw_bytes_per_s) | sort | (.[3] + .[4]) / 2) as $median
        | ($all | map(select(.node == "n2" and .package == $all[5].package).mem_bw_bytes_per_s) | add) as $sum
        | length == 1 and (.[0] | (.mem_bw_bytes_per_s / $median - 1 - .vs_median | fabs) < 1e-9
            and (.socket_total_bytes_per_s / $sum - 1 | fabs) < 1e-9 and (.bar | test("^#+$")))' \
        bandwidth r.h5 --rank 5
    holds 'length == 8 and all(.phase == "phase0")' bandwidth r.h5 --phase phase0
    joulemark bandwidth r.h5 | fits_80_columns
    joulemark bandwidth r.h5 --by-phase | fits_80_columns
}

@test "diff compares the jobs and their phases" {
    make_report a.h5 parts 2 2 2
    make_report b.h5 parts 3 2 4
    holds 'map(.phase) == [null, "phase0", "phase0/phase1", "phase2", "phase2/phase3"]
        and (.[0] | .time_change == 0 and (.energy_change - 0.5 | fabs) < 0.02)
        and (.[1].time_change + 0.5 | fabs) < 0.02
        and (.[3] | .a_time_s == null and .b_time_s > 0 and .time_change == null)' \
        diff a.h5 b.h5
    run -0 joulemark diff a.h5 b.h5
    fits_80_columns <<<"$output"
    grep -E '^Energy .* kJ -> .* kJ +\+(49|50|51)%' <<<"$output"
}

@test "diff fails above a limit, and when it cannot tell" {
    make_report a.h5 parts 2
    make_report b.h5 parts 3
    make_report no-meter.h5 parts 2 2 4 0
    run -1 joulemark diff a.h5 b.h5 --fail-above 'time=1%, Energy = 5 %'
    [[ ${lines[-1]} == *"energy is "*"% worse, above the limit of 5%" ]]
    joulemark diff a.h5 b.h5 --fail-above energy=60%
    joulemark diff b.h5 a.h5 --fail-above energy=5%
    run -3 joulemark diff a.h5 no-meter.h5 --fail-above energy=5%
    refuses 2 "not a percentage" diff a.h5 b.h5 --fail-above energy=0.05
    refuses 2 "the metrics are" diff a.h5 b.h5 --fail-above power=5%
    refuses 2 "two reports" diff a.h5 b.h5 a.h5
    refuses 1 "keeps no archive" diff a.h5
}

@test "compare sorts runs by size, and marks the best of those that completed" {
    make_report large.h5 parts 4
    make_report small.h5 parts 1
    make_report killed.h5 --killed parts 2
    holds 'map(.job) == ["small.h5", "killed.h5", "large.h5"] and map(.nodes) == [1, 2, 4]
        and (.[0] | .speedup == 1 and (.best | contains("cheapest,frugal"))
            and (.time_per_unit_s * 400 - .elapsed_s | fabs) < 1e-9
            and (.energy_per_unit_j * 400 / .energy_j - 1 | fabs) < 1e-9)
        and (.[1] | .speedup == null and .best == null)
        and (.[2].scaling_efficiency - 0.25 | fabs) < 0.01
        and (.[2].core_hours / .[0].core_hours - 4 | fabs) < 0.1' \
        compare large.h5 small.h5 killed.h5 --per '400 steps'
    run -0 joulemark compare large.h5 small.h5 killed.h5
    fits_80_columns <<<"$output"
    [[ $output == *"killed.h5 is "*", so it is not ranked"* ]]
    [[ $output == *"Cheapest   small.h5, on 2 CPUs: "* ]]
    joulemark show small.h5 --per=400steps | grep '^Work .* J for each step$'
    refuses 2 "without separators" compare small.h5 --per=400,000steps
    refuses 1 "the report itself" compare small.h5 --html=small.h5
}

@test "compare marks no run as frugal if one lacks its energy" {
    make_report a.h5 parts 1
    make_report no-meter.h5 parts 2 2 4 0
    holds 'all(.best // "" | contains("frugal") | not)' compare a.h5 no-meter.h5
}

@test "text lists the longest rows first, and folds the minor ones" {
    make_report r.h5 parts 1 2 250
    run -0 joulemark phases r.h5
    [[ ${lines[-1]} == "and "*" more, each under 1% of the time; --sort=-time lists all" ]]
    [[ ${lines[1]%% *} == "$(joulemark phases r.h5 --json | jq -r 'max_by(.time_s).phase')" ]]
    [[ $(joulemark phases r.h5 --sort=-time | wc -l) == 251 ]]
    joulemark diff r.h5 r.h5 | grep 'more, each under 1%'
}

@test "export has phases for each rank and power for each node" {
    make_report r.h5 parts
    joulemark export r.h5 -o trace.json
    jq -e '.traceEvents
        | map(select(.ph == "M").args.name) == ["rank 0", "rank 1", "rank 2", "rank 3", "n1", "n2"]
        and (map(select(.name == "phase0/phase1") | .dur / 1e6 | round) == [24, 24, 24, 24])
        and (map(select(.ph == "C" and .pid == 2 and (.name | test("package|dram"))).args.W)
            | add / 100 | round | IN(248, 249, 250, 251, 252))' trace.json
    joulemark export r.h5 --rank 3 |
        jq -e '.traceEvents | map(select(.ph == "M").args.name) == ["rank 3", "n2"]'
    refuses 1 "the report itself" export r.h5 -o r.h5
    refuses 1 "No space" export r.h5 -o /dev/full
}

@test "users' names stay text in every command and form" {
    local command form words
    make_report r.h5 --traffic --killed --prefix $'=cmd()</script>"\\\e[2J\n\xff\xc2\x9b' parts
    for command in show findings ranks "phases --by-rank" "calls --by-phase" nodes \
        "energy --by-phase" "bandwidth --by-phase" "diff r.h5" export; do
        read -ra words <<<"$command r.h5"
        for form in "" --csv --json; do
            [[ $command != export || -z $form ]] || continue
            joulemark "${words[@]}" $form >shown
            grep -qF 'cmd()' shown
            iconv -f UTF-8 -t UTF-8 shown >/dev/null
            LC_ALL=C.UTF-8 run -1 grep -c '[[:cntrl:]]' shown
            [[ $form != --csv ]] || run -1 grep -E '(^|,)"?=' shown
            [[ $form != --json && $command != export ]] || jq empty shown
        done
    done
}

@test "a file that is no whole report of this format gives one line" {
    local command words
    make_report r.h5 parts
    head -c 9000 r.h5 >cut.h5
    cp r.h5 newer.h5
    /usr/bin/python3 -c 'import h5py
with h5py.File("other.h5", "w") as other, h5py.File("newer.h5", "r+") as newer:
    other["job"] = [1, 2]
    newer.attrs.modify("format_version", 2)'
    for command in show findings ranks bandwidth export html "diff r.h5"; do
        read -ra words <<<"$command"
        refuses 1 "cut.h5 is truncated" "${words[@]}" cut.h5
        refuses 1 "not a Joulemark report" "${words[@]}" other.h5
        refuses 1 "use a newer Joulemark" "${words[@]}" newer.h5
    done
}

@test "the manual's Python example reads a report" {
    make_report joulemark-4242.h5 parts
    sed -n '/^```python/,/^```$/{/^```/!p}' "$SOURCE_DIR/docs/report-format.md" >example.py
    run -0 /usr/bin/python3 example.py
    [[ ${lines[0]} =~ ^(49|50)[0-9]{3}\ J$ ]]
    grep -E '^phase0/phase1 +1$' <<<"$output"
}
