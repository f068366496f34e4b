#!/usr/bin/env bats
# Bills against Slurm's own accounting. The meters run by the clock, so energy is
# compared with the times that were seen, and never with a fixed figure.
# tests/billing has a whole random day.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report
load ../lib/powercap
load ../lib/archive
load ../lib/billing

setup_file() {
    require_root "for slurmdbd and two users"
    cluster_start --accounting --gpus 1 --conf TrackWCKey=yes
}

teardown_file() { cluster_stop; }
teardown() { stop_site; }

@test "a suspended job stops paying, and the job in its place pays for the node" {
    start_site "[findings]" "min_run = 1s"
    submit -w n1 -n4 --wrap 'srun -n1 ./work 600'
    wait_until is_working "$JOB"
    as_admin scontrol suspend "$JOB"
    sleep 5
    as_other_user srun -w n1 -n4 ./work 2
    as_admin scontrol resume "$JOB"
    touch "end.$JOB"
    wait_until books_are_closed
    site_holds "$(slurm_says "$JOB" ElapsedRaw) as \$ran | .[0]
        | (.elapsed_s - \$ran | fabs) <= 2 and .suspended_s >= 7 and .findings == null
        and .energy_j < 150 * (\$ran + 5)" acct -j "$JOB"
    site_holds '.[0] | .energy_quality == "measured" and .energy_j > 100 * .elapsed_s' \
        acct -u bob
    holds '.suspended_s >= 7' show "$(reports_of "$JOB")"
}

@test "a job that stops its own tasks goes on paying" {
    start_site
    as_user srun -w n1 bash -c '(sleep 4; kill -CONT $$) & kill -STOP $$'
    wait_until books_are_closed
    site_holds '.[0] | .suspended_s == 0 and .elapsed_s >= 4' acct
    holds 'all(.others_j < 1e-6 and .job_j > 200)' energy joulemark-*.h5
}

@test "CPUs, GPUs, QOS and WCKey are Slurm's, and a node counts by its CPUs" {
    start_site
    as_user srun -n3 -N1 --gres=gpu:1 --wckey=climate sleep 1
    as_user salloc -N2 -n8 srun -N1 -n1 sleep 1
    wait_until books_are_closed
    diff <(as_admin sacct -aXnP -S "$FROM" -o JobID,AllocCPUS,QOS) \
        <(at_site acct -nP -o JobID,AllocCPUS,QOS)
    site_holds 'def hours($count): $count * .elapsed_s / 3600; def near($to): . / $to - 1 | fabs < 1e-6;
        length == 1 and (.[0] | . as $job | (.node_hours | near($job | hours(0.75)))
        and (.core_hours | near($job | hours(3))) and (.gpu_hours | near($job | hours(1))))' \
        acct -W climate -q normal
    site_holds 'map(.wckey) == ["climate", null]' acct --by wckey
}

@test "each policy charges a lone job as it says, and keeps the other's figure" {
    start_site
    as_user srun -w n1 ./work 2
    wait_until books_are_closed
    echo "charge = share" >>"$CLUSTER_CONFIG"
    as_user srun -w n1 ./work 2
    as_user srun -w n1 --exclusive ./work 1
    wait_until books_are_closed
    site_holds 'map(.charge) == ["node", "share", "share"]
        and .[0].energy_j == .[0].node_charge_j and .[1].energy_j == .[1].share_charge_j
        and (.[:2] | all(.share_charge_j / .node_charge_j | . > 0.24 and . < 0.6))
        and .[1].energy_quality == "estimated"
        and .[2].share_charge_j == .[2].node_charge_j' acct
}

@test "reconciliation names the job that was not measured, and every node's time" {
    start_site
    as_user srun -w n1 ./work 2
    wait_until books_are_closed
    sed -i '/^default/d' "$CLUSTER_CONFIG"
    as_user srun -w n1 -J unseen sleep 2
    wait_until site_holds 'map(.reason) == ["not measured by default"]' \
        acct -S "$FROM" --missing
    local window=(-S "$FROM" -E "$(date -d "$FROM UTC + 1 hour" +%FT%T)")
    site_holds 'INDEX(.line) | .jobs.jobs == 1 and .missing.jobs == 1
        and .missing.energy_j >= 100 and (.total.node_hours - 2 | fabs) < 1e-6
        and (.total.basis | test("^of 2 nodes over 1h00m; .* is in the future$"))' \
        acct --reconcile "${window[@]}"
    at_site site "${window[@]}" | grep -A6 'power bill' | grep '^missing  *1 '
}

@test "writeback fills in each job once, and keeps what others wrote" {
    start_site
    submit --array 0-1 --wrap 'srun ./work 1'
    local array=$JOB taken
    submit --wrap 'srun ./work $((SLURM_RESTART_COUNT ? 1 : 600))'
    wait_until is_working "$JOB"
    as_admin scontrol requeue "$JOB"
    wait_until job_is PENDING
    as_admin scontrol update "job=$JOB" starttime=now+3
    wait_until books_are_closed
    taken=${array}_1
    as_admin sacctmgr -i modify job "jobid=$taken" set admincomment=theirs
    at_site writeback -S "$FROM" --comment --dry-run | grep '^# AdminComment of 2 jobs would'
    [[ -z $(slurm_says "$JOB" AdminComment) ]]
    at_site writeback -S "$FROM" --comment | grep 'of 2 jobs written; 1 left alone'
    at_site writeback -S "$FROM" --comment | grep 'of 0 jobs written; 2 had it already'
    [[ $(slurm_says "$taken" AdminComment) == theirs ]]
    joules_of() { at_site acct -j "$1" --total -nP -o ConsumedEnergyRaw; }
    [[ $(slurm_says "$JOB" AdminComment) == $'\n'"joulemark:energy_j=$(joules_of "$JOB")" ]]
    [[ $(slurm_says "${array}_0" AdminComment) == "joulemark:energy_j=$(joules_of "${array}_0")" ]]
    # The rest needs Slurm 25.11.
    [[ $(at_site writeback -S "$FROM" --dry-run) == *ConsumedEnergy* ]] || return 0
    at_site writeback -S "$FROM" | grep 'ConsumedEnergy of 3 jobs written'
    at_site writeback -S "$FROM" | grep '3 had it already'
    [[ $(slurm_says "$JOB" ConsumedEnergyRaw | tail -1) == "$(joules_of "$JOB")" ]]
}
