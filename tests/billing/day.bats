#!/usr/bin/env bats
# A random day of every kind of job, against sacct and the meters. SEED picks it.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report
load ../lib/powercap
load ../lib/archive
load ../lib/billing

setup_file() {
    require_root "for slurmdbd and two users"
    cluster_start --accounting --conf PrologFlags=Alloc
}

teardown_file() { cluster_stop; }
teardown() { stop_site; }

play() {
    local seconds=$((2 + RANDOM % 4)) tasks=$((1 + RANDOM % 3))
    case $1 in
    shared) submit "-n$tasks" --wrap "srun ./work $seconds; exit $((RANDOM % 2))" ;;
    array) submit --array 1-3 --wrap "srun ./work $seconds" ;;
    heterogeneous) submit "-n$tasks" -w n1 : -n1 -w n2 --wrap "srun ./work $seconds : ./work 2" ;;
    resized) submit -N2 --ntasks-per-node "$tasks" --wrap "srun ./work $seconds
        scontrol update job=\$SLURM_JOB_ID numnodes=1; . ./slurm_job_\${SLURM_JOB_ID}_resize.sh
        srun -N1 -n1 ./work 4" ;;
    *)
        submit "-n$tasks" -N1 --wrap 'srun ./work $((SLURM_RESTART_COUNT ? 2 : 8))'
        wait_until is_working "$JOB"
        "be_$1" "$seconds"
        ;;
    esac
}

be_cancelled() { as_admin scancel "$JOB"; }

be_suspended() {
    as_admin scontrol suspend "$JOB"
    sleep $((3 + $1))
    as_admin scontrol resume "$JOB"
}

be_requeued() {
    as_admin scontrol requeue "$JOB"
    wait_until job_is PENDING
    as_admin scontrol update "job=$JOB" starttime=now+3
}

# Prints a line for each run: its job, state, CPUs, seconds and CPU-seconds. sacct
# has a record for each component, and for each size of a resized job. A later size
# counts from its Submit, because Slurm 22.05 can give it the first size's Start.
runs_by_sacct() {
    as_admin env SLURM_TIME_FORMAT=%s sacct -aDXnP -S "$FROM" \
        -o JobID,State,AllocCPUS,ElapsedRaw,Submit,End | awk -F'|' '
        { sub(/ by .*/, "", $2); is_component = sub(/\+[1-9]$/, "", $1); sub(/\+0$/, "", $1) }
        resizing[$1] { $4 = $6 - $5 }
        !is_component && !resizing[$1] { run[$1] = ++count; job[count] = $1; cpus[count] = $3 }
        { r = run[$1]; cpu_s[r] += $3 * $4; resizing[$1] = $2 == "RESIZING" }
        is_component { cpus[r] += $3 }
        !is_component { state[r] = $2; seconds[r] += $4 }
        END { for (r = 1; r <= count; r++) print job[r], state[r], cpus[r], seconds[r], cpu_s[r] }' |
        sort -s -k1,1
}

runs_by_acct() {
    at_site acct --json |
        jq -r '.[] | "\(.job) \(.state) \(.cpus) \(.elapsed_s) \(.core_hours * 3600)"' | sort -s -k1,1
}

# Returns at the start of a second, and prints it with the meters' sum.
read_meters() {
    sleep "0.$(printf %06d $((999999 - 10#${EPOCHREALTIME#*.})))"
    echo "$(metered_j) $(date +%FT%T)"
}

day_adds_up() {
    local kinds=(shared shared shared array heterogeneous resized cancelled suspended requeued)
    local first_j last_j until pick
    RANDOM=${SEED:-1}
    start_site "charge = $1" "[node]" "idle_watts = 100"
    sleep 1
    read -r first_j FROM < <(read_meters)
    kinds+=("${kinds[@]}")
    while ((${#kinds[@]})); do
        pick=$((RANDOM % ${#kinds[@]}))
        play "${kinds[pick]}"
        kinds=("${kinds[@]:0:pick}" "${kinds[@]:pick+1}")
    done
    WAIT_LIMIT_S=180 WAIT_PAUSE_S=1 wait_until books_are_closed
    read -r last_j until < <(read_meters)
    paste <(runs_by_sacct) <(runs_by_acct) | tee /dev/fd/3 | awk '
        function differs(a, b, slack) { return a - b > slack || b - a > slack }
        $1 != $6 || $2 != $7 || $3 != $8 || differs($4, $9, 2) || differs($5, $10, 2 * $3) {
            print "differs: " $0; bad = 1
        }
        END { exit bad || NR < 20 }'
    at_site acct --reconcile -S "$FROM" -E "$until" -o line,jobs,energy_j --csv >&3
    echo "# the meters: $(jq -n "$last_j - $first_j") J" >&3
    site_holds "INDEX(.line) | .unpaid.energy_j > -0.01 * .jobs.energy_j
        and (.total.energy_j - ($last_j - $first_j) | fabs)
            < 0.01 * (.jobs.energy_j + .unpaid.energy_j)" acct --reconcile -S "$FROM" -E "$until"
}

@test "a day agrees with sacct and the meters, with charge = node" { day_adds_up node; }
@test "a day agrees with sacct and the meters, with charge = share" { day_adds_up share; }
