# shellcheck shell=bash
# The build with ASan, UBSan and gcov, and what its processes leave behind.
# Source it after build.sh.

MIN_COVERAGE_PERCENT=85
# Besides the whole, each of these must reach it: they run as root.
ROOT_RUN_DIRECTORIES="common spank/collector spank/plugin spank/probe spank/protocol spank/sensors spank/system"

configure_instrumented_build() {
    local rules=$SOURCE_DIR/tests/instrumented/GNUmakefile
    cmp -s "$rules" "$JOULEMARK_BUILD/GNUmakefile" || rm -rf "$JOULEMARK_BUILD"
    configure_build CC=gcc && cp "$rules" "$JOULEMARK_BUILD"
}

# Fails if there are any. A process that is killed during its leak check may
# leave one line, which is no report.
show_sanitizer_reports() {
    local report status=0
    for report in "$JOULEMARK_BUILD"/reports/*; do
        [[ -e $report ]] || continue
        [[ $(<"$report") != ==+([0-9])=="Unable to get registers from thread "+([0-9]). ]] ||
            continue
        echo "== $report"
        head -n 60 "$report"
        status=1
    done
    return "$status"
}

# Print the share of lines that ran, by directory. Fails if it is too low.
show_coverage() {
    local pages=$BUILD_HOME/coverage
    find "$JOULEMARK_BUILD" -name '*.gcda' -empty -delete
    rm -rf "$pages" && mkdir "$pages"
    quietly env --chdir="$JOULEMARK_BUILD" gcovr --gcov-ignore-parse-errors \
        --filter "$SOURCE_DIR/(agg|common|include|pmpi|spank)/" \
        --csv "$pages/files.csv" --txt "$pages/missed.txt" . || return
    echo "The lines that never ran are in $pages/missed.txt"
    awk -F , -v least="$MIN_COVERAGE_PERCENT" -v held="$ROOT_RUN_DIRECTORIES all" \
        -v source="$SOURCE_DIR/" '
        function show(name, command) {
            printf "%-16s %5.1f%% of %5d lines\n", name,
                100 * run[name] / lines[name], lines[name] | command
        }
        NR > 1 {
            depth = split(substr($1, length(source) + 1), path, "/")
            directory = depth > 2 ? path[1] "/" path[2] : path[1]
            lines[directory] += $2; run[directory] += $3
            lines["all"] += $2; run["all"] += $3
        }
        END {
            for (directory in lines) if (directory != "all") show(directory, "sort")
            close("sort")
            show("all", "cat")
            close("cat")
            for (i = split(held, names, " "); i > 0; i--)
                if (100 * run[names[i]] < least * lines[names[i]] || !lines[names[i]]) {
                    print names[i] " is under " least "%"
                    status = 1
                }
            exit status
        }' "$pages/files.csv"
}
