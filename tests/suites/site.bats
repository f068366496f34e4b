# `joulemark site` on a synthetic fortnight: n3 is slow, n2 draws more power, and
# the application "lopsided" leaves most of its ranks waiting.

load ../lib/helpers
load ../lib/report
load ../lib/archive
load ../lib/browser

ODD_NAME='</script><img src=x>"\{'
WINDOW=(-S 2027-01-01 -E 2027-02-01)

setup_file() {
    local day common
    make_archive "$BATS_FILE_TMPDIR/archive"
    for day in {0..5}; do
        common=(--hungry-node 2 --set price_per_kwh=0.2 --set currency=EUR
            --set co2_kg_per_kwh=0.4 --delay $((day * 2 * 86400)))
        SHAPE="4 2 2 11 2" deliver "1$day" alice "${common[@]}" \
            --slow-node 3 --command "/bin/md$day -v"
        SHAPE="2 2 2 11 2" deliver "2$day" alice "${common[@]}" --balanced --command ./tidy
        ((day > 2)) ||
            SHAPE="8 8 2 11 2" deliver "3$day" bob "${common[@]}" --command ./lopsided
    done
    deliver 40 bob --killed --delay 86400
    deliver 41 bob --balanced --set state=TIMEOUT --set "account=$ODD_NAME"
    SHAPE="3 2 2 0 2" deliver 42 bob --balanced --set state=NODE_FAIL
    deliver 43 alice --balanced --delay $((16 * 86400 + 16 * 3600 - 50))
    browser_start
}

teardown_file() {
    browser_stop
}

setup() {
    enter_workdir
}

@test "the planted nodes and application head their lists" {
    holds '(.slow_nodes | map([.node, .slow_jobs])) == [["n3", 6]]
        and .slow_nodes[0].blaming_jobs == 6 and .applications[0].rule_jobs == 3
        and (.hungry_nodes | map(.node)) == ["n2"]
        and (.applications[0] | .application == "lopsided" and .jobs == 3
            and (.message | contains("rank 1")))
        and all(.applications[]; .application != "tidy")
        and .jobs[0].application == "lopsided" and .users[0].user == "bob"
        and (.losses | map([.outcome, .jobs, .missing_jobs]) | sort)
            == [["hung", 1, 0], ["node failure", 1, 1], ["timed out", 1, 0]]' \
        site "${WINDOW[@]}"
}

@test "a node that findings blame is listed, and an application has its usual rule" {
    local id
    make_archive "$BATS_TEST_TMPDIR/archive"
    for id in {1..7}; do SHAPE="4 2 2 11 2" deliver "$id" alice --balanced; done
    for id in 8 9; do SHAPE="4 2 2 11 2" deliver "$id" alice --slow-node 3; done
    SHAPE="8 8 2 11 2" deliver 10 alice --killed
    holds '(.slow_nodes | map([.node, .blaming_jobs])) == [["n3", 2]]
        and (.applications[0] | .rule != "hang" and .rule_jobs == 2)
        and .jobs[0].rule == "hang"' site "${WINDOW[@]}"
}

@test "periods and accounts add up to the total of acct" {
    local total
    total=$(joulemark acct "${WINDOW[@]}" -T --total --json | jq '.[0]')
    for part in periods accounts; do
        for figure in measured_j estimated_j node_hours missing_node_hours; do
            holds "(.$part | map(.$figure) | add / ($total).$figure - 1 | fabs) < 1e-9" \
                site "${WINDOW[@]}"
        done
    done
    holds '.periods | map(.period[11:]) == ["23:00", "00:00"]
        and .[0].measured_j == .[1].measured_j' site -j 43
    holds '.periods[0].measured_j == null' site -j 42
}

@test "the text has every list" {
    run -0 joulemark site "${WINDOW[@]}"
    echo "$output"
    [[ $output == "Jobs       19 from 2027-01-15T08:00:00 to 2027-02-01T00:00:00"* ]]
    grep -E '^Measured +9.% of .* node-hours; .*% estimated, .*% without' <<<"$output"
    grep -A2 'wasteful applications' <<<"$output" | grep ^lopsided
    grep -A2 'keep straggling' <<<"$output" | grep ^n3
    grep -A2 'more power' <<<"$output" | grep ^n2
    [[ $(joulemark site -S 2020-01-01 -E 2020-01-02) == "No job"* ]]
}

@test "a user's overview has only their own jobs" {
    require_root "for a second user"
    joulemark archive update
    run -0 as_user joulemark site "${WINDOW[@]}"
    [[ $output == *"13 of yours"* && $output != *lopsided* && $output != *chemistry* ]]
}

@test "the Prometheus textfile passes promtool and has no sample for what is missing" {
    joulemark site "${WINDOW[@]}" --prometheus site.prom
    cat site.prom
    promtool check metrics <site.prom
    grep -F 'joulemark_jobs{cluster="test",account="physics",state="COMPLETED"} 13' site.prom
    grep -F 'joulemark_slow_node_compute_ratio{cluster="test",node="n3"} 1.' site.prom
    grep -E '^joulemark_node_seconds.*"missing"} 300$' site.prom
    run -1 grep -E '^joulemark_(lost_)?energy.*("missing"|"node failure")' site.prom
}

@test "the page shows the lists in a browser" {
    joulemark site "${WINDOW[@]}" -o site.html
    browser_open site.html
    browser_screenshot site
    shows '#applications tbody:first-of-type' '^lopsided 3 .*[Rr]ank 1'
    shows '#jobs tbody:first-of-type' '^3. bob .* lopsided chemistry COMPLETED 2027-01-.* UTC'
    shows '#summary .big' $'^≥ [^\n]*Wh\n≥ [^\n]* EUR\n'
    [[ $(browser_text '#nodes tbody td:first-child') == $'n3\nn2' ]]
    [[ $(browser_text '#losses .name') == *hung* ]]
    [[ $(browser_text '#accounts .name') == *"$ODD_NAME"* && $(browser_count img) == 0 ]]
    (($(browser_count '#time svg rect') >= 7))
    [[ $(browser_text '#coverage .legend') == measured*estimated*missing* ]]
    shows '#bill tbody:last-of-type' '^total ~?[0-9.]+ k?Wh'
    browser_click '#applications th button' Application
    [[ $(browser_text '#applications tbody:nth-of-type(2)') == md0* ]]
    browser_is_quiet
    browser_open site.html 400
    browser_page_fits
}

@test "a page of some jobs says which" {
    joulemark site "${WINDOW[@]}" -A physics -s COMPLETED -o site.html
    browser_open site.html
    shows h1 '^Energy of accounts physics; state COMPLETED on test$'
    shows .facts 'from 2027-01-01 00:00:00 UTC.*to 2027-02-01 00:00:00 UTC'
    run ! grep -F "$(basename "$(dirname "$(reports_of 10)")")" site.html
}

@test "a directory of pages links each job, and has only the reports' readers" {
    local owner
    owner=$(stat -c %u "$ARCHIVE")
    (umask 000 && joulemark site "${WINDOW[@]}" -u bob --pages pages)
    [[ $(stat -c '%a %u' pages) == "700 $owner" ]]
    [[ $(stat -c '%a %u' pages/* | sort -u) == "600 $owner" ]]
    run ! grep -rF "$(basename "$(dirname "$(reports_of 30)")")" pages
    browser_open pages/index.html
    [[ $(browser_count '#jobs .scroll a') == "$(browser_count '#jobs .scroll tbody')" ]]
    browser_click '#jobs a' 30
    wait_until shows h1 '^Job 30: '
    shows '#verdict' 'Rank 1'
    run -1 joulemark site "${WINDOW[@]}" --pages missing/pages
    [[ $output == *'cannot make missing/pages: No such file'* ]]
}

@test "the page of jobs without energy, or of none, says so" {
    joulemark site -j 42 -o site.html
    browser_open site.html
    [[ $(browser_text '#time') == *"No job has energy"* ]]
    [[ $(browser_text '#summary .big') == $'–\n–\n–' ]]
    browser_is_quiet
    joulemark site -j 99 -o site.html
    browser_open site.html
    [[ $(browser_text main) == *"No job in the archive"* ]]
    browser_is_quiet
}
