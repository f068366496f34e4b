# acct's selectors, forms and sums, on synthetic jobs of 100 s and 25 kJ a node.

load ../lib/helpers
load ../lib/report
load ../lib/archive

ODD_NAME="=a|b'); DROP TABLE jobs;--"$'\e[2J'

setup_file() {
    local rates=(--set price_per_kwh=0.2 --set currency=EUR --set co2_kg_per_kwh=0.5)
    make_archive "$BATS_FILE_TMPDIR/archive"
    file_job 1 alice "${rates[@]}"
    SHAPE="10 1 2 11 2" file_job 2 bob "${rates[@]}" --set partition=gpu --delay 3600
    SHAPE="2 2 2 0 2" file_job 3 alice --killed --delay 7200
    # From 23:59:10 on 31 January.
    file_job 4 alice "${rates[@]}" --delay $((16 * 86400 + 16 * 3600 - 50))
    file_job 5 bob --set array_job_id=6 --set array_task_id=0 --set "job_name=$ODD_NAME"
    file_job 6 bob --set array_job_id=6 --set array_task_id=1 --set cluster=other
}

@test "jobs are selected as by sacct" {
    lists "1 2 3 4 6_0 6_1" -a -X -D -L
    lists "1 3 4" -u alice
    lists "2 6_0 6_1" --uid "${USER_IDS[bob]}"
    lists "1 3 4" -A ' Physics , none'
    lists 2 -r gpu
    lists 3 -s to,F
    lists 2 -N 'n[9-12],x'
    lists 6_1 -M other
    lists 6_0 --name "$ODD_NAME"
    lists "1 2 3" -j 1.batch,2+1 -j 3.0
    lists "6_0 6_1" -j 6
    lists 6_1 -j '6_[1-3]'
    lists 6_0 -j 5
    lists "" -u alice -r gpu
}

@test "a window takes the jobs that ran in it, and starts at midnight by default" {
    lists "2 3" -S 2027-01-15T09:01 -E '01/15/27-10:00:01'
    lists 4 -S 2027-02-01
    lists "" -S 2027-01-31 -E 2027-02-01 -s COMPLETED
    TZ=UTC-3 lists 2 -S '2027-01-15 12:00' -E 2027-01-15T13:00
    make_archive "$BATS_TEST_TMPDIR/archive"
    file_job 1 alice --delay $((EPOCHSECONDS - EPOCH_S - 2 * 86400))
    file_job 2 alice --delay $((EPOCHSECONDS - EPOCH_S + 300))
    holds 'map(.job_id) == [2]' acct
    holds 'map(.job_id) == [1]' acct -j 1
    holds 'map(.job_id) == [1]' acct -S now-3days -E now
}

@test "output follows sacct's switches" {
    [[ $(acct -j 3 -P -o jobid,State,Elapsed,ElapsedRaw,Start,ConsumedEnergyRaw) == \
        "JobID|State|Elapsed|ElapsedRaw|Start|ConsumedEnergyRaw
3|TIMEOUT|00:01:40|100|2027-01-15T10:00:00|" ]]
    [[ $(acct -j 1 -bnp --delimiter ';') == '1;COMPLETED;0:0;' ]]
    [[ $(acct -j 1 -n -o JobName%5,user) == 'synt+  alice' ]]
    [[ $(acct --csv -o job_id,nodes --sort=-NNodes | head -2) == $'job_id,nodes\n2,10' ]]
    acct -j 1 | grep -E '^1 +synthetic +alice +physics +COMPLETED +2 +100 s +(49|50)\.. kJ'
    holds '.[0] | .user == "alice" and .account == "physics" and .elapsed_s == 100
        and (.cost / .energy_kwh - 0.2 | fabs) < 1e-9 and .efficiency < 0.9' acct -j 1
}

@test "a job's name stays text" {
    [[ $(acct -j 5 -nP -o JobName,User) == "=a\\x7cb'); DROP TABLE jobs;--\\x1b[2J|bob" ]]
    [[ $(acct -j 5 -n --csv -o job_name) == "\"'=a|b"* ]]
    [[ $(acct -j 5 --json | jq -r '.[0].job_name') == "$ODD_NAME" ]]
}

@test "every grouping sums to the jobs" {
    local joules
    joules=$(acct --json | jq 'map(.energy_j) | add')
    for keys in user account partition name state node day month cluster,user; do
        holds "(map(.energy_j) | add / $joules - 1 | fabs) < 1e-12
            and (map(.node_hours) | add * 36 | round) == 20
            and (map(.cost) | add / 0.2 * 3.6e6 / 25e3 | round) == 14" \
            acct -S 2000-01-01 --by "$keys"
    done
    holds 'map(.node) == ["n2", "n10"] and map(.jobs) == [6, 1]' \
        acct -S 2000-01-01 --by node -N n10,n2
    holds 'map([.month, .jobs]) == [["2027-01", 5], ["2027-02", 1]]' \
        acct -S 2000-01-01 --by month
}

@test "totals keep measured, estimated and missing apart" {
    holds '.[0] | .energy_j == null and .measured_j == null and .cost == null
        and .missing_jobs == 1' acct -j 3 --total
    holds '.[0] | .jobs == 3 and .missing_jobs == 1 and .unpriced_jobs == 1
        and (.measured_j / 25e3 | round) == 2 and (.estimated_j / 25e3 | round) == 1
        and (.missing_node_hours * 36 | round) == 2' \
        acct -S 2027-01-01 -E 2027-02-01 -T -A physics --total
}

@test "with --truncate, months add up to the job" {
    local whole january
    whole=$(acct -j 4 -nP -o energy_j)
    january=$(acct -j 4 -T -E 2027-02-01 -nP -o energy_j)
    holds ".[0] | (.energy_j + $january - $whole | fabs) < 1e-6 and .elapsed_s == 50
        and .energy_quality == \"estimated\"" acct -j 4 -T -S 2027-02-01
    [[ $(acct -j 4 -T -E 2027-02-01 --by month -nP -o month) == 2027-01 ]]
}

@test "mistakes are named" {
    refuses() {
        run -2 joulemark acct "${@:2}"
        [[ $output == *"$1"* ]] || { echo "$output" && false; }
    }
    refuses "'2027-02-30' is not a time" -S 2027-02-30
    refuses "is empty: give an earlier" -E 2020-01-01
    refuses "not a job id" -j 12x
    refuses "such as CANCELLED" -s canceled
    refuses "is empty" -u ''
    refuses "cannot group by 'planet'" --by planet
    refuses "did you mean 'account'" -o acount
    refuses "named with -j" 123
    refuses "choose one" -P --json
    JOULEMARK_CONF=/dev/null run -1 joulemark acct
    [[ $output == *"set [site] archive"* ]]
    run -1 joulemark acct --archive /nonexistent
    [[ $output == *"cannot open the archive /nonexistent"* ]]
}
