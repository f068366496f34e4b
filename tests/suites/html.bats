#!/usr/bin/env bats
# The job's page, in a real browser. SCREENSHOTS=DIRECTORY keeps pictures of it.
# shellcheck disable=SC2016,SC2154 # JavaScript in quotes; `run` sets stderr

load ../lib/helpers
load ../lib/browser

setup_file() { browser_start; }
teardown_file() { browser_stop; }
setup() { enter_workdir; }

# make_report [OPTION...] parts [SIZE...]: job.h5, of a synthetic job.
make_report() {
    "$JOULEMARK_BUILD/tests/parts/generate" "$@"
    joulemark merge parts -o job.h5 &>/dev/null
}

open_page() {
    joulemark html job.h5 -o job.html
    browser_open job.html
}

# shows SELECTOR PATTERN: the text of the matches fits the extended regex.
shows() {
    local text
    text=$(browser_text "$1")
    [[ $text =~ $2 ]] || { echo "$1: $text" && false; }
}

# page_holds FILTER [JQ_ARGUMENT...]: it is true of the data in job.html.
page_holds() {
    sed -n '/^<script id="data"/{n;p}' job.html | jq -e "${@:2}" "$1"
}

looks_sound() {
    run ! grep -E 'NaN|undefined|null|Infinity|\[object' \
        <<<"$(browser_eval "document.querySelector('main').outerHTML")"
    browser_page_fits
    browser_is_quiet
    browser_screenshot "$1"
}

@test "a job's page leads with the verdict and has every section" {
    make_report --traffic parts 2 2 4
    open_page
    shows h1 '^Job 4242: synthetic$'
    shows 'main > :first-child' '^Completed in 100 s.* Rank 1 on n1 kept'
    shows 'nav a' $'^Verdict\nOver time\nRanks\nBandwidth\nEnergy\nMPI\nTables'
    shows '#time .title' $'^Power \\(W\\)\nTime .* \\(s\\)\nMemory .* \\(GB/s\\)'
    shows '#time .band' $'^phase0\nphase0/phase1\nphase2\nphase2/phase3'
    shows '#bandwidth .panel' $'rank 1 ~[0-9.]+ GB/s −[45][0-9]%\nn2, socket 0'
    shows '#energy tbody tr' $'^CPU packages 4[0-9.]+ kJ.* yes\nCores.* no\n'
    shows '#sources' 'Energy: DRAM measured, from synthetic \(4 meters\)'
    [[ $(browser_count '#mpi .cells rect:not(.frame)') == 8 ]]
    # Estimates are hatched, and measurements are not.
    [[ $(browser_count '#bandwidth .track i.hatched') == 4 ]]
    [[ $(browser_count '#verdict .hatched') == 0 ]]
    looks_sound 4-ranks
    browser_resize 380
    wait_until shows '#time .axis' $'0 ?50 ?100 ?Time'
    browser_page_fits
    browser_screenshot narrow
}

@test "the page's figures are the commands'" {
    make_report --traffic parts 3 4 4
    joulemark html job.h5 -o job.html
    page_holds '
        def near($b): (. / $b - 1 | fabs) < 1e-4;
        def number: .about? // .;
        (.energy.joules | near($show.energy_j)) and
        ([.timeline.package, .timeline.dram | add / length] | add
            | near($show.power_w)) and
        ([.meters[] | select(.inTotal == "yes").job] | add
            | near($show.energy_j)) and
        ([[.groups[0].heatMap.metrics.mpi[0].cells, $ranks] | transpose[]
            | .[1].mpi_s as $mpi | .[0][0] | near($mpi)] | length == 12 and all) and
        ([[.groups[0].bandwidth.columns, $ranks] | transpose[]
            | .[1].mem_bw_bytes_per_s as $rate | .[0].mean | number
            | near($rate)] | all) and
        ([.groups[0].peers.cells[][2]] | add) == 12 * 400' \
        --argjson show "$(joulemark show job.h5 --json)" \
        --argjson ranks "$(joulemark ranks job.h5 --json)"
}

@test "the controls work" {
    make_report --traffic parts 4 4 4
    open_page
    shows '#ranks jm-chart' 'Whole run'
    browser_click '#ranks button' 'By value'
    browser_click '#ranks button' Bandwidth
    shows '#ranks [aria-pressed=true]' $'^Bandwidth\nBy value$'
    shows '#ranks .legend' '^0 ?[0-9.]+ GB/s$'
    browser_click '#ranks jm-chart'
    shows '#ranks .tip' ', rank [0-9]+ Bandwidth ~[0-9.]+ GB/s Mean of all'
    browser_click '#time jm-chart'
    shows '#time .tip' 's, phase.* CPU packages [0-9]+ W DRAM'
    browser_click '#mpi button' Messages
    shows '#mpi .legend' '0 ?300$'

    browser_click '#tables th button' Compute
    shows '#tables tbody tr:first-child' '^1 n1 '
    browser_click '#tables th button' Compute
    shows '#tables .tools' '12 of 16 rows'
    browser_click '#tables button' 'Show more'
    shows '#tables tbody tr:last-child' '^1 n1 '
    browser_type '#tables input' N3
    [[ $(browser_count '#tables tbody tr') == 4 ]]
    browser_click '#tables .chooser button' Calls
    shows '#tables tbody' 'MPI_Allreduce 16 640'
    browser_click 'nav a' Verdict
    [[ $(browser_eval 'scrollY < 200') == true ]]
    browser_is_quiet
}

@test "100,000 ranks fit 5 MB, and the one slow rank is named" {
    make_report --traffic parts 400 250 2 11 2
    joulemark html job.h5 -o job.html
    (($(stat -c %s job.html) < 5000000))
    page_holds '.groups[0] | .heatMap.metrics.compute[0].cells[0][1] == 1 and
        .bandwidth.lowest[0].lowRank == 1'
    browser_open job.html
    shows '.facts' '^100,000 ranks'
    shows '#bandwidth .panel' '^Lowest rank 1 on n1 '
    browser_click '#tables th button' Compute
    shows '#tables tbody tr:first-child' '^1 n1 '
    shows '#tables .remark' 'holds [0-9]+ of 100,000'
    looks_sound 100000-ranks
}

@test "a killed job says how it ended, where each rank was and what is lost" {
    make_report --killed parts 3 4 4
    rm parts/n3.part
    joulemark merge parts -o job.h5 &>/dev/null
    open_page
    shows '#verdict h2' '^Reached its time limit after 100 s'
    shows '#verdict .notice' '^This report is incomplete'
    shows '#verdict .big' '^≥ [0-9.]+ kJ'
    shows '#tables tbody tr' 'signal 9 phase2/phase3 MPI_Allreduce 70.0 s'
    # Four ranks in five lines have no data, which is not drawn as a value.
    [[ $(browser_count '#ranks .void') == 20 ]]
    looks_sound killed
}

@test "without meters nothing is drawn as zero, and one line says why" {
    make_report parts 2 2 4 0
    open_page
    shows '#verdict .tiles > :first-child' '^Energy – not measured$'
    shows '#energy.absent' 'This synthetic node has no meter; ask for meter'
    shows '#time .title' $'^CPUs busy\n[^\n]*$'
    run ! grep -E '[0-9] ?[kM]?[JW]\b' <<<"$(browser_text main)"
    looks_sound no-meters
}

@test "a lost reading is a gap in the power, not a drop" {
    make_report parts 1 2 0 11
    /usr/bin/python3 - <<'PYTHON'
import h5py
with h5py.File("job.h5", "r+") as report:
    for name in "total", "measured_s":
        sums = report["meter_points"][name][:].reshape(-1, 11)
        sums[:, 5:] -= (sums[:, 5] - sums[:, 4])[:, None]
        report["meter_points"][name][:] = sums.ravel()
PYTHON
    joulemark html job.h5 -o job.html
    page_holds '.timeline.package |
        (.[121:149] | all(. == null)) and (.[:119] + .[151:] | all(. > 200))'
}

@test "a real command without MPI or samples gets a sound page" {
    joulemark run -o job.h5 -- true
    open_page
    shows h1 '^true$'
    shows '#mpi.absent' 'No MPI call was seen'
    looks_sound command
}

@test "hostile names are shown as text" {
    local name=$'</script><!--<img src=x onerror=alert(1)>\e[31m\xff"\\&lt;=cmd()'
    local shown='</script><!--<img src=x onerror=alert(1)>\x1b[31m?"\&lt;=cmd()'
    make_report --traffic --prefix "$name" parts 2 2 4
    open_page
    [[ $(browser_text h1) == "Job 4242: ${shown}synthetic" ]]
    [[ $(browser_eval document.title) == *"${shown}synthetic" ]]
    [[ $(browser_text '#verdict li') == *"</script><!--"* ]]
    [[ $(browser_text '#tables tbody') == *"${shown}n2"* ]]
    browser_click '#tables .chooser button' Phases
    [[ $(browser_text '#tables tbody') == *"${shown}phase2"* ]]
    [[ $(browser_count img) == 0 && $(browser_count script) == 2 ]]
    looks_sound hostile-names
    browser_resize 380
    browser_page_fits
    iconv -f UTF-8 -t UTF-8 job.html >/dev/null
    run ! grep -E $'\e|<img|<!--' job.html
}

@test "the page's policy lets no script load anything or write markup" {
    make_report parts
    open_page
    run ! browser_eval 'document.body.innerHTML = "<b>"'
    [[ $output == *TrustedHTML* ]]
    [[ $(browser_eval 'fetch("data:,").then(() => 1, () => "refused")') == refused ]]
    run ! browser_is_quiet
    [[ $output == *"Content Security Policy"* ]]
}

@test "without scripts the page holds the summary" {
    make_report parts
    joulemark html job.h5 -o - | sed -n '/<noscript>/,/<\/noscript>/p' |
        grep 'job 4242 completed in 100 s'
}

@test "the page is named after the report, and never replaces it" {
    make_report parts
    run --separate-stderr -0 joulemark html job.h5
    [[ $stderr == 'joulemark: wrote job.html' ]]
    joulemark html job.h5 -o /dev/stdout | cmp - job.html
    cp job.h5 copy.h5
    run -1 joulemark html job.h5 -o ./job.h5
    [[ $output == *'is the report itself'* ]]
    cmp job.h5 copy.h5
    run -1 joulemark html job.h5 -o missing/job.html
    [[ $output == *'cannot write missing/job.html: No such file'* ]]
    run -1 joulemark html job.h5 -o /dev/full
    [[ $output == *'No space left'* ]]
    truncate -s 5000 copy.h5
    run -1 joulemark html copy.h5 -o job.html
    [[ ${#lines[@]} == 1 && $output == *truncated* && -s job.html ]]
}
