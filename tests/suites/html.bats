#!/usr/bin/env bats
# The job's page, in a real browser. SCREENSHOTS=DIRECTORY keeps pictures of it.
# shellcheck disable=SC2016,SC2154 # JavaScript in quotes; `run` sets stderr

load ../lib/helpers
load ../lib/browser
load ../lib/report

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

# page_holds FILTER [JQ_ARGUMENT...]: it is true of the data in job.html.
page_holds() {
    sed -n '/^<script id="data"/{n;p}' job.html | jq -e "${@:2}" '
        def cells: [.runs[] | if type == "array" then (range(.[1]) as $i | .[0]) else . end];
        '"$1"
}

# The table that is chosen, and its rows on the screen.
TABLE='#tables .chosen'
ROWS="$TABLE .scroll tbody"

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
    shows '#time .title' 'Power \(W\).*CPUs busy.*Memory bandwidth \(GB/s\).*Memory \(.iB\)'
    shows '#time .lane' $'^Phases of rank 1 on n1\nPhases of rank 0 on n1$'
    shows '#time .remark' 'A band shows only the phase that took most'
    shows '#verdict .bars' '^phase. [0-9]+%'
    shows '#time .band' $'^phase0\nphase0/phase1\nphase2\nphase2/phase3'
    shows '#bandwidth .panel' $'rank 1 ~[0-9.]+ GB/s −[45][0-9]%.*\nn2, socket 0'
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
        ([.timeline.package, .timeline.dram | cells | add / length] | add
            | near($show.power_w)) and
        (.timeline.job | cells | add / length | near($show.power_w)) and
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

# same_figures SAVED.csv COMMAND KEY COLUMN...: the command's CSV agrees.
same_figures() {
    joulemark "$2" job.h5 --csv >command.csv
    /usr/bin/python3 - "$1" "${@:3}" <<'PYTHON'
import csv, math, sys
path, key, *columns = sys.argv[1:]
saved, wanted = ({row[key]: row for row in csv.DictReader(open(name))}
                 for name in (path, "command.csv"))
assert saved.keys() == wanted.keys(), (saved.keys(), wanted.keys())
for name, row in saved.items():
    for column in columns:
        assert math.isclose(float(row[column]), float(wanted[name][column]),
                            rel_tol=1e-5), (name, column)
PYTHON
}

@test "tables and series are saved as the commands' figures, and charts as SVG" {
    make_report --traffic --prefix '=' parts 3 5 4
    open_page
    browser_save "$TABLE" csv ranks.csv
    same_figures ranks.csv ranks rank compute_s mpi_s peak_rss_bytes energy_j
    head -n 2 ranks.csv | tr '\n' ' ' | grep ",estimates 1,'=n1,.* energy_j"
    browser_click '#tables .chooser button' Calls
    browser_save "$TABLE" csv calls.csv
    same_figures calls.csv calls call count time_s
    browser_save '#time figure:nth-of-type(2)' csv power.csv
    awk -F, -v joules="$(joulemark show job.h5 --json | jq .energy_j)" '
        NR == 1 && $0 != "series,elapsed_s,value_w" { exit 1 }
        $1 == "This job" { sum += $3 * ($2 - last); last = $2 }
        END { exit (sum / joules - 1) ^ 2 > 1e-8 }' power.csv

    [[ $(browser_count 'jm-chart, .bars') == "$(browser_count 'figure :is(jm-chart, .bars)')" ]]
    browser_save '#time figure:nth-of-type(2)' svg power.svg
    browser_save '#mpi' svg calls.svg
    /usr/bin/python3 - <<'PYTHON'
from xml.etree.ElementTree import parse
for path, words in ("power.svg", {"Power (W)", "DRAM"}), ("calls.svg", {"MPI_Allreduce"}):
    assert words <= set(parse(path).getroot().itertext()), path
    assert "var(" not in open(path).read()
PYTHON
    browser_is_quiet
}

@test "the controls work" {
    make_report --traffic parts 4 4 4
    open_page
    shows '#ranks jm-chart' 'Whole run'
    browser_click '#ranks button' 'By value'
    browser_click '#ranks button' Bandwidth
    shows '#ranks [aria-pressed=true]' $'^Bandwidth\nBy value$'
    shows '#ranks .legend' '^0 ?[0-9.]+ GB/s'
    browser_click '#mpi button' Messages
    shows '#mpi .legend' '0 ?300$'

    shows "$ROWS:first-of-type" '^1 n1 '
    browser_click "$TABLE th button" Compute
    shows "$TABLE .tools" '12 of 16 rows'
    browser_click "$TABLE button" 'Show more'
    browser_click '#tables .chooser button' Calls
    shows "$ROWS" 'MPI_Allreduce 16 640'
    browser_click '#tables .chooser button' Ranks
    shows "$ROWS:last-of-type" '^1 n1 '
    browser_type "$TABLE input" N3
    [[ $(browser_count "$ROWS") == 4 ]]
    browser_click 'nav a' Verdict
    [[ $(browser_eval 'scrollY < 200') == true ]]
    browser_is_quiet
}

@test "charts give their values to a tap and the keyboard, zoom, and lead to rows" {
    local power='#time figure:nth-of-type(2) jm-chart'
    make_report --traffic parts 4 4 4
    open_page
    browser_press "$power" right right
    shows '#time .tip:not([hidden])' '^1.50 s This job [0-9.]+ k?W CPU packages'
    browser_pointer mouse "$power" 17 213
    shows "$power .axis:nth-of-type(2)" '^(50|52).*(68|70) ?Time'
    shows '#time figure:first-of-type .axis' '^(50|52)'
    browser_click '#time button' 'Show the whole time'
    browser_press "$power" +
    shows "$power .axis:nth-of-type(2)" '[45][05] ?Time'

    browser_press '#ranks jm-chart' right right right enter
    shows "$TABLE .tools" '1 row for rank 2'
    browser_pointer touch '#ranks jm-chart' 20
    shows '#ranks .tip:not([hidden])' ', rank 8 Compute time [0-9.]+ s Mean of all'
    browser_pointer touch '#ranks .tip button' 0
    shows "$ROWS" '^8 n3 [^'$'\n'']*$'
    browser_pointer mouse '#ranks .panel jm-chart' -100
    shows "$TABLE .tools" '4 rows for node n2'
    browser_click '#mpi .bars button' MPI_Allreduce
    shows "$ROWS" '^MPI_Allreduce [^'$'\n'']*$'
    browser_is_quiet
}

# Each finding's first link shows the row of every rank that its words name.
findings_lead_to_their_ranks() {
    local count i rank ranks
    joulemark findings job.h5 --json >findings.json
    count=$(jq length findings.json)
    ((count > 0))
    for ((i = 0; i < count; i++)); do
        ranks=$(jq -r ".[$i] | .message, .evidence, .action" findings.json |
            grep -oP 'rank \K\d+') || continue
        browser_eval 'document.querySelectorAll(".findings b:first-child:last-child")[arguments[0]].click()' "$i"
        for rank in $ranks; do
            browser_text "$ROWS td:first-child" | grep -x "$rank"
        done
    done
}

@test "each of 10,000 ranks has a row, in under 2 MB, and a slow node shows" {
    make_report --traffic --slow-node 37 parts 80 125 4 11 2
    open_page
    (($(stat -c %s job.html) < 2000000))
    shows "$TABLE .tools" '12 of 10,000 rows'
    shows '#ranks h3' 'n37 took longest'
    browser_type "$TABLE input" 100
    shows "$ROWS" '^100 n1 [^'$'\n'']*$'
    findings_lead_to_their_ranks
    browser_click '#tables .chooser button' Nodes
    shows "$ROWS:first-of-type" '^n37 [0-9.]+ s \+[0-9]+%'
    looks_sound 10000-ranks
}

@test "100,000 ranks fit 5 MB, with all ranks that a finding or a chart names" {
    make_report --traffic parts 400 250 2 11 2
    joulemark html job.h5 -o job.html
    (($(stat -c %s job.html) < 5000000))
    page_holds '.groups[0] | .heatMap.metrics.compute[0].cells[0][1] == 1 and
        .bandwidth.lowest[0].lowRank == 1'
    page_holds '[.groups[0] | .heatMap.metrics[][].cells[][1],
        (.bandwidth.columns[] | .lowRank, .highRank)] - (.tables.ranks.packed.rank | cells) == []'
    browser_open job.html
    shows '.facts' '^100,000 ranks'
    shows '#bandwidth .panel' '^Lowest rank 1 on n1 '
    shows "$ROWS:first-of-type" '^1 n1 '
    shows "$TABLE > .remark" 'holds [0-9,]+ of 100,000.* joulemark ranks 4242'
    findings_lead_to_their_ranks
    looks_sound 100000-ranks
}

@test "a PDF holds every row and column, or says what it leaves out" {
    local cell text
    make_report --traffic --killed parts 5 8 4
    open_page
    browser_print job.pdf
    pdftotext -layout job.pdf - | sed 's/\xc2\xa0/ /g' | tr -s ' \f' ' ' >job.txt
    browser_click "$TABLE button" 'Show more'
    [[ $(browser_count "$ROWS") == 40 ]]
    text=$(tr -d ' ' <job.txt)
    # A cell that was cut at the paper's edge would be missing.
    while read -r cell; do
        [[ $text == *"${cell// /}"* ]] || die "not printed: $cell"
    done < <(browser_text '#tables .scroll td' | sort -u)
    [[ $(grep -cE '^ ?39 n5 ' job.txt) == "$(browser_count "$TABLE .on-paper table")" ]]
    grep 'Not printed: MPI time' job.txt
    browser_type "$TABLE input" n2
    browser_print job.pdf
    pdftotext job.pdf - | grep 'Only 8 of 40 rows are printed, for “n2”'
}

@test "a dark page is dark, and times keep the zone of the command" {
    require_chromium
    make_report parts
    TZ=JST-9 joulemark html job.h5 -o job.html
    browser_open job.html
    shows .facts '2027-01-15 17:00:00 JST'
    browser_prefer dark
    run browser_eval 'getComputedStyle(document.documentElement).backgroundColor'
    browser_screenshot dark
    browser_prefer light
    [[ $output == 'rgb(20, 25, 31)' ]]
}

@test "a killed job says how it ended, where each rank was and what is lost" {
    make_report --killed parts 3 4 4
    rm parts/n3.part
    joulemark merge parts -o job.h5 &>/dev/null
    open_page
    shows '#verdict h2' '^Reached its time limit after 100 s'
    shows '#verdict .notice' '^This report is incomplete'
    shows '#verdict .big' '^≥ [0-9.]+ kJ'
    shows '#verdict .scroll' 'in MPI_Allreduce 70.0 s Phase: phase2/phase3'
    shows "$ROWS" $'^1 n1 MPI_Allreduce – 39 .*\n2 n1 MPI_Allreduce 70.0 s 40 phase2/phase3 signal 9'
    # Four ranks in five lines have no data, which is not drawn as a value.
    [[ $(browser_count '#ranks .void') == 20 ]]
    looks_sound killed
}

@test "without meters nothing is drawn as zero, and one line says why" {
    make_report parts 2 2 4 0
    open_page
    shows '#verdict .tiles > :first-child' '^Energy – This synthetic node has no meter; ask'
    [[ $(browser_count '#energy') == 0 && $(browser_text '#time') != *Power* ]]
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
    page_holds 'all(.timeline.package, .timeline.job | cells;
        (.[361:449] | all(. == null)) and (.[:359] + .[451:] | all(. > 200)))'
}

@test "the job's power leaves out what a neighbour used" {
    local job_w
    make_report parts 2 2 0 11
    # Each meter of the cores becomes the others' part of its package's.
    job_w=$(/usr/bin/python3 - <<'PYTHON'
import h5py
with h5py.File("job.h5", "r+") as report:
    meters = report["meters"]
    code = lambda column, name: h5py.check_enum_dtype(meters[column].dtype)[name]
    for row in (meters["domain"][:] == code("domain", "core")).nonzero()[0]:
        meters["kind"][row] = code("kind", "others_energy")
        meters["domain"][row] = code("domain", "package")
        meters["job_j"][row - 1] -= meters["total"][row]
    print(meters["job_j"][:][meters["in_total"][:]].sum() / 100)
PYTHON
    )
    joulemark html job.h5 -o job.html
    page_holds '.timeline.job | .isEstimate and $watts < 200 and
        (cells | add / length / $watts - 1 | fabs) < 1e-4' --argjson watts "$job_w"
}

@test "a real command without MPI or samples gets a sound page" {
    joulemark run -o job.h5 -- true
    open_page
    shows h1 '^true$'
    shows h2 'too short to judge'
    [[ $(browser_count '#mpi') == 0 ]]
    shows '#sources' 'No MPI call was seen'
    looks_sound command
}

@test "a real job's share of MPI over time adds up to its MPI time" {
    cat >waits.py <<'PYTHON'
import time
from mpi4py import MPI
time.sleep(0.5 + MPI.COMM_WORLD.rank)
MPI.COMM_WORLD.Barrier()
time.sleep(0.5)
PYTHON
    joulemark run -o job.h5 --interval=0.1 -- mpirun.openmpi --allow-run-as-root \
        --oversubscribe -np 2 /usr/bin/python3 waits.py
    ranks=$(joulemark ranks job.h5 --json)
    jq -e --argjson ranks "$ranks" '
        .[0] == 0 and (max / ($ranks | map(.mpi_s) | max) | . > 0.5 and . < 1.01)' \
        <<<"$(column job.h5 rank_points/mpi_s | sed s/NaN/null/g)"
    open_page
    shows h1 '^waits.py$'
    # The share is a mean of the ranks that are running, so a rank counts twice
    # before the other has started and after it has ended. On a busy machine, the
    # readings lag while MPI starts and ends, and a share is cut off at 100%.
    page_holds '(.timeline.mpi | cells | (map(values) | add) / length * $job.elapsed_s * 2) as $drawn_s
        | ([$starts, ([$starts, $lengths] | transpose | map(add))]
            | map(max - min) | add) as $alone_s
        | $drawn_s - ($ranks | map(.mpi_s) | add)
        | . > -0.1 - ($ranks | map(.mpi_setup_s) | add) and . < 0.1 + $alone_s' \
        --argjson job "$(joulemark show job.h5 --json)" --argjson ranks "$ranks" \
        --argjson starts "$(column job.h5 ranks/start_time_s)" \
        --argjson lengths "$(column job.h5 ranks/elapsed_s)"
    shows '#time .title' 'Time in MPI \(%\)'
}

@test "the page leads with functions, and has call sites, threads, I/O and stacks" {
    mpicc.openmpi -g -O1 -fopenmp -o hot_spots "$TESTS_DIR/programs/hot_spots.c"
    joulemark run -o job.h5 -- mpirun.openmpi --allow-run-as-root --oversubscribe \
        -np 2 ./hot_spots functions
    open_page
    shows '#verdict .panel' '^Functions, by share of the CPU time heavy [0-9]+%'
    shows '#mpi .bars' 'MPI_Barrier in .*hot_spots.c:[0-9]+'
    [[ $(browser_count '#stacks, #threads, #gpus') == 0 ]]
    browser_click '#verdict .bars button' heavy
    browser_save "$TABLE" csv heavy.csv
    holds "any(.function == \"heavy\" and
        (.share / $(awk -F, 'NR == 2 { print $2 }' heavy.csv) - 1 | fabs) < 1e-4)" functions job.h5
    looks_sound functions

    run ! joulemark run -o job.h5 -- sh -c \
        'dd if=/dev/zero of=data bs=1M count=20; exec ./hot_spots segfault'
    open_page
    shows '#stacks details[open]' 'at signal 11: fail .*hot_spots.c:[0-9]+.* main '
    shows '#io' 'Ranks that wrote most rank 0 .* 20.0 MiB'
    looks_sound crash

    joulemark run -o job.h5 -- ./hot_spots threads 10
    open_page
    shows '#threads .bars' '^thread 0 .* of work thread [0-9]+ .* of work$'
    looks_sound threads
}

@test "each GPU has its bars and its row" {
    make_report parts 2 2 4
    /usr/bin/python3 - <<'PYTHON'
import h5py
with h5py.File("job.h5", "r+") as report:
    gpus = report.create_group("gpus")
    gpus["node_row"], gpus["index"] = [0, 0, 1, 1], [0, 1, 0, 1]
    gpus["utilization"], gpus["power_w"] = [0.9, 0.8, 0.85, 0], [380.0, 350, 365, 60]
    gpus["memory_peak_bytes"] = [2.0**35, 2.0**35, 2.0**35, 0]
    gpus["memory_total_bytes"] = [2.0**36] * 4
PYTHON
    open_page
    shows '#gpus .bars' $'GPU 1 on n2 0.0% 60.0 W\nGPU 0 on n1 32.0 GiB of 64.0 GiB'
    browser_click '#gpus button' 'GPU 1 on n1'
    shows "$ROWS" '^n1 1 80% 32.0 GiB 64.0 GiB 350 W$'
    looks_sound gpus
}

@test "hostile names are shown as text" {
    local name=$'</script><!--<img src=x onerror=alert(1)>\e[31m\xff"\\&lt;=cmd()'
    local shown='</script><!--<img src=x onerror=alert(1)>\x1b[31m?"\&lt;=cmd()'
    make_report --traffic --prefix "$name" parts 2 2 4
    open_page
    [[ $(browser_text h1) == "Job 4242: ${shown}synthetic" ]]
    [[ $(browser_eval document.title) == *"${shown}synthetic" ]]
    [[ $(browser_text '#verdict li') == *"</script><!--"* ]]
    [[ $(browser_text "$ROWS") == *"${shown}n2"* ]]
    browser_click '#tables .chooser button' Phases
    [[ $(browser_text "$ROWS") == *"${shown}phase2"* ]]
    [[ $(browser_count img) == 0 && $(browser_count script) == 2 ]]
    looks_sound hostile-names
    browser_resize 380
    browser_page_fits
    iconv -f UTF-8 -t UTF-8 job.html >/dev/null
    run ! grep -E $'\e|<img|<!--' job.html
}

@test "the page's policy lets no script load anything or write markup" {
    require_chromium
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

@test "the page of compare has a dot for each run" {
    for nodes in 1 2 4; do
        "$JOULEMARK_BUILD/tests/parts/generate" "parts$nodes" "$nodes"
    done
    joulemark compare parts1 parts2 parts4 --per=400steps --html=runs.html
    browser_open runs.html
    shows '#best' 'Cheapest 3.33 core-minutes parts1'
    shows '#runs' 'Energy per step'
    [[ $(browser_count '[aria-label^="Time by CPUs"] circle') == 3 ]]
    looks_sound compare
}
