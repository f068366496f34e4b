#!/usr/bin/env bats
# Hourly rates, statements and reconciliation, on synthetic jobs of 100 s.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report
load ../lib/archive

NEAR='def near($to): . / $to - 1 | fabs < 1e-6;'

setup() {
    enter_workdir
    make_archive "$BATS_TEST_TMPDIR/archive"
    printf '%s\n' "tariff_file = $PWD/prices.csv" "grid_intensity_file = $PWD/grid.csv" \
        >>"$JOULEMARK_CONF"
    printf '%s\n' "Zeit;EUR/MWh" "15.01.2027 08:00;100,0" "15.01.2027 09:00;300,0" >prices.csv
    printf '%s\n' "time,gCO2/kWh" "2027-01-01,400" >grid.csv
    export SLURM_CONF=$PWD/none
}

@test "a job pays each hour's rate, and one that comes late is applied by acct" {
    local files=(--set "tariff_file=$PWD/prices.csv" --set pue=1.5)
    file_job 1 alice "${files[@]}" --delay -86400 --set price_per_kwh=0.5
    file_job 2 alice "${files[@]}" --delay 3550
    file_job 3 alice "${files[@]}" --delay 7150
    holds "$NEAR"'.currency == "EUR" and (.cost / .energy_kwh / 1.5 - 0.2 | fabs) < 0.01' show 2
    holds '.cost == null' show 3
    holds "$NEAR .[0].cost | near($(joulemark show 2 --json | jq .cost))" acct -j 2
    holds "$NEAR"'(.[0] | .cost / .energy_kwh | near(0.75)) and .[2].cost == null
        and all(.co2_kg / .energy_kwh | near(0.6))' acct -j 1,2,3
    holds "$NEAR"'.[0].cost / .[0].energy_kwh | near(0.45)' acct -j 3 -T -E 2027-01-15T10:00
    joulemark archive prune now
    echo "15.01.2027 10:00;300" >>prices.csv
    holds "$NEAR"'.[0].cost / .[0].energy_kwh | near(0.45)' acct -j 3
    holds "$NEAR .[0].cost + $(acct -j 2 -T -E 2027-01-15T09:00 -nP -o cost)
        | near($(acct -j 2 -nP -o cost))" acct -j 2 -T -S 2027-01-15T09:00
}

@test "a file of rates that is unclear stops acct, and leaves a note in a report" {
    echo "15.01.2027 10:00;dear" >>prices.csv
    refuses 1 "prices.csv:4: \"dear\" is not a number" acct
    deliver 1 alice --set "tariff_file=$PWD/prices.csv" --set price_per_kwh=0.5
    joulemark merge -o report.h5 "$PARTS"
    holds '.cost == null and .energy_j > 0' show report.h5
    joulemark show --all report.h5 | grep prices.csv
}

@test "a job's time is Slurm's, unless Slurm has counted only since a resizing" {
    file_job 1 alice --set charge=node --set run_s=130
    file_job 2 alice --set charge=node --set run_s=40 --set resize_time_s=$((EPOCH_S + 60))
    holds 'map(.elapsed_s) == [130, 100]' acct -j 1,2
}

@test "a statement states its terms, and its lines add up" {
    file_job 1 alice --set charge=share --set pue=1.2
    file_job 2 bob --set account=physics --set charge=share --set pue=1.2 --delay 7200 \
        --set 'user=<b>&'
    file_job 3 bob
    run -0 joulemark statement -A physics --month 2027-01
    echo "$output"
    for term in "From +2027-01-01 00:00:00 \+0000" "Until +2027-02-01" "Time zone +UTC" \
        "Jobs +account=physics" "Policy +share" "Tariff +0.1 EUR/kWh .*prices.csv" \
        "Grid intensity +0.4 kg/kWh" "PUE +1.2," "Remarks +1 of the jobs have no price" \
        "\(total\) +2 +0.11 .* 0.028 "; do
        grep -E "^$term" <<<"$output"
    done
    joulemark statement -A physics --month 01/2027 --by qos,user --csv -o page.html |
        python3 -c 'import csv, sys
*lines, total = csv.DictReader(sys.stdin)
assert len(lines) == 2 and total["filters"] == "account=physics"
assert abs(sum(float(line["energy_kwh"]) for line in lines) - float(total["energy_kwh"])) < 1e-12'
    grep -F '&#60;b&#62;&#38;' page.html
    run -0 joulemark statement --month 2020-01
    [[ $output == *"No job ran"* && $output != *Tariff* && $output != *"not over"* ]]
    joulemark statement --month 2099-01 | grep 'The window is not over'
    refuses 2 "is not a month" statement --month 2027-13
    refuses 2 "give either" statement --month 2027-01 -S today
}

@test "reconciliation counts a meter once, and says what it could not compare" {
    printf '%s\n' "pue = 1.5" "[node]" "idle_watts = 100" >>"$JOULEMARK_CONF"
    file_job 1 alice
    SHAPE="1 2 2 0 2" file_job 2 bob --delay 1000
    holds "$NEAR"'INDEX(.line) | .jobs.jobs == 1 and (.unpaid.energy_j | fabs) < 1
        and (.unmetered.energy_j / .jobs.energy_j - 0.5 | fabs) < 0.02
        and (.idle.energy_j | near(100 * 6900)) and (.total.node_hours | near(2))
        and (.total.energy_j / .building.energy_j | near(3))
        and .missing.energy_j == null and (.missing.basis | contains("sacct"))
        and (.total.basis | contains("unknown"))' \
        acct --reconcile -S 2027-01-15T08:00 -E 2027-01-15T09:00
    refuses 2 "about whole clusters" acct --reconcile -u alice
    refuses 1 "sacct" acct --missing
}

@test "reconciliation counts the GPUs that only their own jobs could read" {
    local window=(-S 2027-01-15T08:00 -E 2027-01-15T09:00) alone_j
    file_job 1 alice
    alone_j=$(acct -j 1 -nP -o energy_j)
    file_job 2 bob --gpus --delay 50
    # The second job adds 50 s to the sockets' time, and 520 W on each of two nodes.
    holds "INDEX(.line) | (.jobs.energy_j + .unpaid.energy_j - 1.5 * $alone_j)
        / (2 * 520 * 100) - 1 | fabs < 0.03" acct --reconcile "${window[@]}"
}

@test "a statement says which jobs are not in its GPU-hours" {
    file_job 1 alice --set job_gpus=36
    file_job 2 bob
    holds 'map(.gpu_hours) == [1, null]' acct -j 1,2
    joulemark statement --month 2027-01 | grep '1 of the jobs have no count of GPUs'
}

@test "the archive of format 1 reconciles, and gives a statement" {
    cp -r "$TESTS_DIR/data/archive-1" sample
    JOULEMARK_CONF=/dev/null
    holds "$NEAR"'INDEX(.line) | (.unpaid.energy_j | fabs) < 1 and .jobs.jobs == 2' \
        acct --archive sample --reconcile -S 2027-01-15 -E 2027-01-16
    joulemark statement --archive sample --month 2027-01 | grep '^(total)  *2 '
}
