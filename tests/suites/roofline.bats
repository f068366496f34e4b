#!/usr/bin/env bats
# The roofline of jobs on simulated machines, in text and in a real browser.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/browser
load ../lib/report
# Its `shows`, which reads a command's JSON, replaces the browser's.
load ../lib/machine

setup_file() {
    machine_cluster_start
    browser_start
}
teardown_file() {
    browser_stop
    cluster_stop
}
setup() { enter_workdir; }
teardown() { cluster_settle; }

PEAKS=("peak_bandwidth = 100 GB/s" "peak_flops = 0.8 TFLOP/s")

# profile MACHINE [LINE...]: two ranks that are not bound, on a whole node with
# these lines under [node]. In "stream" rank 0 does 0.25 FLOPs for each byte and
# rank 1 does 0.5. In "<b>dense" both do 40.
profile() {
    local work="$MACHINE/control work seconds=0.5"
    build_program runs_phases
    use_machine "$1"
    write_config "sysroot = $MACHINE/root" "[node]" "cpus = 4" "${@:2}"
    as_user srun --exclusive --cpu-bind=none --mpi=pmix -n2 --joulemark-events=flops \
        "$PROGRAMS/runs_phases" \
        stream "$work read=6e10 write=2e10 flops=\$((2 + 2 * SLURM_PROCID))e10" \
        '<b>dense' "$work read=7.5e9 write=2.5e9 flops=4e11"
}

open_page() {
    joulemark html "$(the_report)" -o job.html
    browser_open job.html
}

page_says() {
    local text
    text=$(browser_text "#roofline $1")
    [[ $text =~ $2 ]] || { echo "$1: $text" && false; }
}

phases_are_known() {
    shows 'map([.phase, .roof]) == [["<b>dense", "compute"], ["stream", "memory"]]
        and (.[0] | (.intensity | near(40))
            and (. as $row | .of_roof | near($row.flops_per_s / 8e11)))
        and (.[1] | (.intensity | near(0.375)) and (.mem_bw_bytes_per_s * .time_s | near(4e10))
            and (. as $row | .of_roof | near($row.mem_bw_bytes_per_s / 1e11)))' \
        bandwidth --roofline --by-phase
}

@test "a step, its phases and its ranks lie where their work puts them" {
    profile zen4 "${PEAKS[@]}"
    # Two ranks on two sockets have a socket's peaks each.
    shows 'length == 1 and (.[0] | .rank_count == 2 and (.intensity | near(215 / 45))
        and .peak_flops_per_s == 8e11 and .peak_bw_bytes_per_s == 1e11
        and .roof == "memory" and .of_roof == .of_peak_bw and .estimated)' bandwidth --roofline
    phases_are_known
    shows 'map(.rank) == [0, 1] and (.[0].intensity | near(210 / 45))
        and (.[1].intensity | near(220 / 45))' bandwidth --roofline --by-rank
    shows 'length == 1 and (.[0].intensity | near(0.5))' bandwidth --roofline --rank=1 --phase=stream
    for options in "" --by-phase --by-rank "--by-rank --by-phase"; do
        # shellcheck disable=SC2086
        run --separate-stderr -0 joulemark bandwidth --roofline $options "$(the_report)"
        echo "$output"
        [[ -z $stderr && $output =~ \ GFLOP/s\ .*\ memory\ +~[0-9.]+% ]]
        fits_80_columns <<<"$output"
    done
    refuses 2 "--roofline does not apply" ranks --roofline "$(the_report)"
}

@test "phases have FLOPs where those take five counters" {
    for name in icelake-sp sapphire-rapids; do
        profile "$name" "${PEAKS[@]}"
        phases_are_known
        rm joulemark-*.h5
    done
}

@test "the page's roofline can be read by a finger and by keys, and saved" {
    profile zen4 "${PEAKS[@]}"
    open_page
    page_says p 'mean rank did [0-9.]+ GFLOP/s, at ~4.7[0-9] FLOPs per byte.* of the memory roof'
    page_says 'svg text' $'Memory 100 GB/s\nCompute 800 GFLOP/s'
    page_says '.legend' '^Whole run .ring. (stream <b>dense|<b>dense stream) Each rank$'
    browser_save '#roofline' csv points.csv
    browser_save '#roofline' svg chart.svg
    # Each point lies in the saved picture where the axes' own labels put it.
    /usr/bin/python3 - <<'PYTHON'
import csv, math, xml.etree.ElementTree as tree
picture = tree.parse("chart.svg")
up, across = picture.iterfind(".//{*}g[@class='axis']")
def place(axis: tree.Element, key: str, value: float) -> float:
    (a, at), *_, (b, to) = [(math.log10(float(tick.text or "")), float(tick.attrib[key]))
                            for tick in axis.findall("{*}text")[:-1]]
    return at + (to - at) * (math.log10(value) - a) / (b - a) - 4 * (key == "y")
rows = list(csv.DictReader(open("points.csv")))
dots = picture.findall(".//{*}circle")[::-1]
assert len(rows) == len(dots) == 5
for row, dot in zip(rows, dots):
    assert abs(place(across, "x", float(row["intensity"])) - float(dot.attrib["cx"])) < 0.1
    assert abs(place(up, "y", float(row["flops_per_s"]) / 1e9) - float(dot.attrib["cy"])) < 0.1
ridge = picture.findall(".//{*}path[@class='line']")[1].attrib["d"][1:].split("H")[0].split()
assert abs(place(across, "x", 8) - float(ridge[0])) < 0.1
assert abs(place(up, "y", 800) - float(ridge[1])) < 0.1
PYTHON
    titles=()
    for _ in 1 2 3 4 5; do
        browser_press '#roofline jm-chart' right
        titles+=("$(browser_text '#roofline .tip b')")
    done
    [[ $(printf '%s\n' "${titles[@]}" | LC_ALL=C sort | paste -sd,) == \
        '<b>dense,Rank 0 on n1,Rank 1 on n1,Whole run,stream' ]]
    for width in 1200 380; do
        browser_open job.html "$width"
        for scheme in light dark; do
            is_firefox || browser_prefer "$scheme"
            browser_screenshot "roofline-$width-$scheme"
        done
        browser_page_fits
    done
    browser_pointer touch '#roofline circle:nth-last-of-type(2)' 0
    page_says .tip '^(stream .* per byte ~0.3[78]|<b>dense .* per byte ~(39.9|40))'
    browser_pointer touch '#roofline .tip button' 0
    [[ $(browser_count '#tables .chosen .scroll tbody tr') == 1 ]]
    browser_is_quiet
}

@test "a roof that the site did not state is missing, and is not drawn" {
    profile zen4 "${PEAKS[0]}"
    shows '.[0] | .of_peak_bw > 0 and ([.peak_flops_per_s, .of_peak_flops, .roof, .of_roof] | unique) == [null]' \
        bandwidth --roofline
    run --separate-stderr -0 joulemark bandwidth --roofline "$(the_report)"
    [[ $stderr == *"[node] peak_flops in"* ]]
    open_page
    page_says p 'of the memory roof. The other roof needs peak_flops'
    [[ $(browser_count '#roofline path.line') == 1 ]]
    [[ $(browser_eval 'document.querySelector("#roofline").outerHTML') != *NaN* ]]
    browser_screenshot roofline-one-roof
    browser_is_quiet

    rm joulemark-*.h5
    profile zen4
    shows '.[0] | .intensity > 0 and .of_peak_bw == null' bandwidth --roofline
    open_page
    [[ $(browser_count '#bandwidth') == 1 && $(browser_count '#roofline') == 0 ]]
}

@test "without FLOPs there is no roofline, and the command says how to count them" {
    use_machine zen2
    write_config "sysroot = $MACHINE/root" "[node]" "${PEAKS[@]}"
    as_user srun --joulemark "$MACHINE/control" work seconds=0.1 read=1e10 flops=1e10
    for report in "$(the_report)" "$TESTS_DIR/data/format-1/report.h5"; do
        refuses 0 --joulemark-events=flops bandwidth --roofline "$report"
    done
    open_page
    [[ $(browser_count '#bandwidth') == 1 && $(browser_count '#roofline') == 0 ]]
}

@test "of many ranks, the page draws some, with the slowest and the fastest" {
    "$JOULEMARK_BUILD/tests/parts/generate" --traffic --flops --set peak_flops=8000000000000 parts 10 32 2
    joulemark merge parts -o joulemark-1.h5
    open_page
    page_says p 'of the compute roof. The other roof needs peak_bandwidth'
    page_says .remark 'Of 320 ranks, 128 are drawn'
    browser_save '#roofline' csv points.csv
    [[ $(cut -d, -f2 points.csv | sed -n '3p;$p' | paste -sd,) == 0,319 ]]
    browser_screenshot roofline-many
    browser_is_quiet
}
