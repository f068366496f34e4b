#!/usr/bin/env bats
# The commands that read reports, on the parts of a synthetic job: see
# tests/parts/synthetic.h for what it did.
# shellcheck disable=SC2154 # `run --separate-stderr` sets stderr and its lines

load ../lib/helpers
load ../lib/report

PARTS=joulemark-4242.parts
REPORT=joulemark-4242.h5
TABLES=(ranks phases calls energy nodes steps "phases --by-rank"
    "calls --by-rank" "calls --by-phase" "calls --by-rank --by-phase")

setup() {
    enter_workdir
    generate
}

teardown() {
    chmod -R u+w "$WORKDIR"
}

# generate [NODES [RANKS_PER_NODE [PHASES [METER_POINTS]]]]
generate() {
    rm -rf "$PARTS"
    "$JOULEMARK_BUILD/tests/parts/generate" "$PARTS" "$@"
}

# Every node hears of the job's attributes, but only n1 of a new step.
amend() {
    local parts=("$PARTS/n1.part")
    [[ $1 != job ]] || parts=("$PARTS"/*.part)
    "$JOULEMARK_BUILD/tests/parts/amend" "$@" | tee -a "${parts[@]}" >/dev/null
}

@test "--version gives the release" {
    [[ $(joulemark --version) =~ ^joulemark\ [0-9]+\.[0-9]+ ]]
}

@test "mistakes on the command line exit 2 and touch nothing" {
    refuses 2 "a command is needed"
    refuses 2 "did you mean 'ranks'" rnaks 4242
    refuses 2 "did you mean --json" ranks --jsno 4242
    refuses 2 "--sort needs a value" ranks 4242 --sort
    refuses 2 "--csv takes no value" ranks 4242 --csv=yes
    refuses 2 "either --csv or --json" ranks 4242 --csv --json
    refuses 2 "--by-phase does not apply" nodes 4242 --by-phase
    refuses 2 "did you mean 'compute_s'" ranks 4242 --format=rank,compte_s
    refuses 2 "the columns are step, rank, node" ranks 4242 --sort=zzz
    refuses 2 "a report or a job id is needed" show
    refuses 2 "one report" show 4242 4243
    refuses 2 "a parts directory or a job id is needed" merge
    refuses 2 "like a part" merge -o "$PARTS"/*.part
    [[ ! -e $REPORT ]]
}

@test "an operand that is no report exits 1" {
    echo text >other.h5
    mkdir empty.parts junk.parts
    echo junk >junk.parts/n1.part
    refuses 1 "joulemark-7.h5" show 7
    refuses 1 "absent.h5: No such file" ranks absent.h5
    refuses 1 "other.h5" show other.h5
    refuses 1 "empty.parts" merge empty.parts
    refuses 1 "n1.part was skipped" merge --summary junk.parts
}

@test "a failed write to standard output is an error" {
    generate 2 64
    for arguments in --version "show 4242" "merge 4242" "ranks 4242" \
        "ranks 4242 --csv" "ranks 4242 --json"; do
        run -1 sh -c "joulemark $arguments >/dev/full"
        [[ $output == "joulemark: cannot write to standard output: No space"* ]]
        ((${#lines[@]} == 1))
    done
}

@test "merge prints the report's path and keeps the parts" {
    local here operand
    here=$(pwd -P)
    for operand in 4242 "$PARTS" "$PARTS/" "$PARTS/." "$PARTS/n1.part"; do
        [[ $(joulemark merge "$operand") == "$here/$REPORT" ]]
        rm "$REPORT"
    done
    mkdir out
    [[ $(joulemark merge 4242 -o out) == "$here/out/$REPORT" ]]
    [[ $(joulemark merge -o r.h5 "$PARTS"/*.part) == "$here/r.h5" ]]
    cmp r.h5 "out/$REPORT"
    [[ -s $PARTS/n1.part && -s $PARTS/n2.part ]]
}

@test "merge exits 3 when only the writing fails" {
    refuses 3 "absent/r.h5" merge --summary -o absent/r.h5 4242
}

@test "merge gives a job of too many ranks one line for a summary" {
    run -0 joulemark merge --summary-limit=3 4242
    [[ ${#lines[@]} == 2 && ${lines[0]} == *"has 4 ranks; for its summary"* ]]
    run -0 joulemark merge --summary-limit=4 4242
    [[ ${lines[0]} == *"job 4242 completed"* ]]
    refuses 2 "needs a number" merge --summary-limit=many 4242
}

@test "the summary says where time and energy went" {
    run -0 joulemark merge --summary 4242
    [[ ${lines[0]} == *"job 4242 completed in 100 s, 2 nodes, 4 ranks"* ]]
    grep -E '^Energy +(49|50)\.. kJ, mean (49|50). W, covers package\+dram' \
        <<<"$output"
    grep -E '^Time +79% compute, 21% MPI' <<<"$output"
    grep -E '^Finding +straggler: rank 1 on n1' <<<"$output"
    grep -E '^MPI calls +MPI_Allreduce 18%, MPI_Send' <<<"$output"
    grep -E '^Phases +phase[02] 48%' <<<"$output"
    grep -E '^CPU .* of 4 CPUs; memory peak [0-9]+ MiB' <<<"$output"
    [[ ${lines[-1]} == "$(pwd -P)/$REPORT" ]]
    run -0 joulemark show 4242
    grep -E '^CPU .* of 4 CPUs' <<<"$output"
    grep -E '^Memory +peak [0-9]+ MiB' <<<"$output"
}

@test "the summary of a job with everything to say is still short" {
    local long
    long=$(printf 'long%.0s' {1..40})
    generate 12 8 16
    amend job sysroot "/$long"
    amend job job_name "$long"
    amend step -2 9
    truncate -s 10 "$PARTS/n12.part"
    run -0 joulemark merge --summary 4242
    ((${#lines[@]} == 11))
    head -n 10 <<<"$output" | fits_80_columns
    [[ ${lines[0]} == *"failed (signal 9)"* && ${output,,} != *warning* ]]
    [[ $output == *incomplete*"not this machine's"*sysroot*"at least"* ]]
    run -0 joulemark show 4242
    ((${#lines[@]} <= 24))
}

@test "missing energy has one line with cause and remedy, and is never zero" {
    generate 2 2 4 0
    run -0 joulemark merge --summary 4242
    [[ $(grep -ci energy <<<"$output") == 1 && $output != *" J"* ]]
    [[ $output == *"missing: this synthetic node has no meter; ask for"* ]]
    holds '.energy_j == null and .energy_quality == "missing"' show 4242
    holds 'length == 4 and all(.energy_j == null)' ranks 4242
    holds '. == []' energy 4242
    [[ $(joulemark nodes 4242 --csv -o node,energy_j) == *$'\nn1,\nn2,' ]]
    [[ $(joulemark nodes 4242 -o energy) == *-*- ]]
}

@test "a job without MPI or Slurm has no line for them" {
    truncate -s 16 "$PARTS/n1.part"
    rm "$PARTS/n2.part"
    amend job node n1
    amend step 0 $((3 << 8))
    run -0 joulemark show "$PARTS"
    [[ ${lines[0]} == "Joulemark  failed (exit 3)"*"1 task" ]]
    [[ $output != *MPI* && $output != *Phases* && $output == *"1.00 MiB"* ]]
    holds '.job_id == null and .exit_code == 3' show "$PARTS"
}

@test "show --json is one object in base units" {
    holds '.job_id == 4242 and .state == "COMPLETED" and .complete == true
        and .elapsed_s == 100 and (.energy_j / 50000 - 1 | fabs) < 0.01
        and .energy_quality == "measured" and .nodes == 2 and .ranks == 4
        and (.power_w | round) == 500 and .user == "alice"' show 4242
}

@test "gpus has each GPU's activity, energy and ranks" {
    "$JOULEMARK_BUILD/tests/parts/generate" --gpus gpus.parts
    joulemark merge -o gpus.h5 gpus.parts
    holds 'map([.node, .index, .utilization, .memory_peak_bytes, .energy_j, .ranks])
        == [["n1", 0, 0.8, 20e9, 40000, "0-1"], ["n1", 1, 0, 0, 12000, null],
            ["n2", 0, 0.8, 20e9, 40000, "2-3"], ["n2", 1, 0, 0, 12000, null]]
        and all(.sm_activity == null)' gpus gpus.h5
    holds 'all(.gpu_utilization == 0.4)' nodes gpus.h5
    holds 'map(select(.rule == "idle_gpus")) | length == 1' findings gpus.h5
    holds '. == []' gpus 4242
}

@test "ranks, nodes and steps hold the job's figures" {
    amend step -2 0
    holds 'map([.step, .rank, .node]) == [["batch", 0, "n1"], [0, 0, "n1"],
        [0, 1, "n1"], [0, 2, "n2"], [0, 3, "n2"]]' ranks 4242
    holds '.[2] | .compute_s > 95 and .compute_s + .mpi_s > 99.99
        and .last_call == "MPI_Allreduce" and .last_phase == "phase2/phase3"
        and .energy_j > 0 and .mem_bw_bytes_per_s == null and .pid == 1001
        and .mem_bw_quality == "missing" and .cpu_list == "1"' ranks 4242
    holds '.[1] | .node == "n2" and .ranks == 2 and .cpus == 2
        and (.power_w | round) == 250 and .complete' nodes 4242
    holds 'map([.step, .tasks, .elapsed_s, .command]) == [["batch", 1, 100,
        null], [0, 4, 100, "./solver --size 1000"]]' steps 4242
}

@test "phases are nested and inclusive" {
    holds 'map([.phase, .ranks, .count, (.time_mean_s / 24 | round)]) == [
        ["phase0", 4, 4, 2], ["phase0/phase1", 4, 4, 1],
        ["phase2", 4, 4, 2], ["phase2/phase3", 4, 4, 1]]' phases 4242
    holds 'length == 16 and (.[5] | .step == 0 and .rank == 1 and .count == 1
        and .phase == "phase0/phase1" and .time_s > 23 and .mpi_s < 1
        and .energy_j > 0)' phases --by-rank 4242
}

@test "calls are summed over what is not asked for" {
    local sends='map(select(.call == "MPI_Send") | [.count, .bytes])'
    holds "$sends == [[1600, 1638400]]" calls 4242
    holds "$sends == [range(4) | [400, 409600]]" calls 4242 --by-rank
    holds "$sends == [range(16) | [100, 102400]]" calls 4242 --by-rank --by-phase
    # More rows than are summed at once.
    generate 5 128 128 2
    holds "$sends == [range(128) | [64000, 65536000]]" calls 4242 --by-phase
    holds "$sends == [range(640) | [12800, 13107200]]" calls 4242 --by-rank
}

@test "the meters in the total add up to the job's energy" {
    local total
    total=$(joulemark show 4242 --json | jq .energy_j)
    holds "length == 12 and (map(select(.in_total).job_j) | add - $total
        | fabs) < 0.001" energy 4242
    holds '.[0] | [.node, .domain, .index, .source, .quality]
        == ["n1", "package", 0, "synthetic", "measured"]' energy 4242
}

@test "tables fit 80 columns, and CSV has the rows and columns of JSON" {
    local table words csv
    for table in "${TABLES[@]}"; do
        read -ra words <<<"$table 4242"
        run -0 joulemark "${words[@]}"
        fits_80_columns <<<"$output"
        csv=$(joulemark "${words[@]}" --csv)
        holds "length + 1 == $(wc -l <<<"$csv") and length + 1 == ${#lines[@]}
            and (.[0] | keys_unsorted | join(\",\")) == \"${csv%%$'\n'*}\"" \
            "${words[@]}"
    done
}

@test "columns are chosen and sorted as people type them" {
    run -0 joulemark ranks --format ' Node , RANK%6' 4242 --sort '-node, MPI_S'
    [[ $output == $'NODE    RANK\nn2  '*$'\nn1         1\nn1         0' ]]
    holds '.[0] == {rank: 1}' ranks 4242 --sort -compute -o rank
}

@test "parts are merged when they are newer than the report" {
    touch -d '1 hour ago' "$PARTS"/*
    holds '.steps == 1' show 4242
    touch -d '10 minutes ago' "$REPORT"
    holds '.steps == 1' show 4242
    [[ $(find "$REPORT" -mmin +5) ]]
    amend step 1 0
    holds '.steps == 2' show "$REPORT"
    holds '.complete == false' show "$PARTS/n2.part"
    rm -r "$PARTS"
    holds '.steps == 2 and .complete' show 4242
}

@test "parts in a directory that cannot be written are merged elsewhere" {
    mkdir -m 777 scratch
    chmod -R a+rX "$PARTS"
    chown -R --reference=. "$PARTS"
    chmod a-w .
    run -0 as_user TMPDIR="$PWD/scratch" joulemark show 4242
    [[ $output == *"job 4242 completed"* && ! -e $REPORT ]]
    [[ -z $(find . -path './scratch/*') ]]
}

@test "users' text is harmless in every form" {
    local form
    amend job job_name $'=cmd()\e[2J\n'
    amend job account $'\e]0;x\a\xff'
    for form in "" --csv --json; do
        joulemark show 4242 $form >shown
        iconv -f UTF-8 -t UTF-8 shown >/dev/null
        run -1 grep -c '[[:cntrl:]]' shown
    done
    [[ $(joulemark show 4242 --csv) == *"4242,'=cmd()"* ]]
}

@test "colour is for terminals, unless NO_COLOR is set" {
    local command bold=$'\e[1m'
    export TERM=xterm NO_COLOR=
    for command in "joulemark show 4242" "joulemark ranks 4242"; do
        [[ $(script -qec "$command" /dev/null </dev/null) == *"$bold"* ]]
        [[ $(NO_COLOR=1 script -qec "$command" /dev/null </dev/null) != *$'\e'* ]]
        [[ $($command) != *$'\e'* ]]
    done
}
