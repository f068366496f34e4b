#!/usr/bin/env bats
# The manual against the product. Examples are taken from the pages as they stand,
# and run beside job 1234. views.bats runs the format page's Python.
# shellcheck disable=SC2016

load ../lib/helpers
load ../lib/report

manual() {
    /usr/bin/python3 "$TESTS_DIR/lib/manual.py" "$SOURCE_DIR" "$@"
}

# Energy is estimated, since the machine may have no meter.
site_config() {
    write_config "[node]" "idle_watts = 100" "full_watts = 300" \
        "[site]" "archive = $ARCHIVE"
}

setup_file() {
    export JOB_DIRECTORY=$BATS_FILE_TMPDIR/job ARCHIVE=$BATS_FILE_TMPDIR/archive
    cluster_start --cpus 32 --conf FirstJobId=1233
    build_program solver
    mkdir -m 755 "$ARCHIVE"
    site_config
    mkdir -m 777 "$JOB_DIRECTORY"
    cd "$JOB_DIRECTORY" || return
    printf '#!/bin/sh\nexec %s 10\n' "$PROGRAMS/solver" >solver
    printf '#!/bin/sh\nsrun true\n' >job.sh
    chmod 755 solver job.sh
    install -m 644 "$TESTS_DIR/data/melt.in" .
    # An earlier run, which only the archive keeps.
    as_user srun --joulemark --mpi=pmix -N2 -n4 ./solver
    wait_for_empty_queue
    rm joulemark-1233.h5
    # This job fills each table. Its parts are gone once it has ended.
    as_user salloc --joulemark -N2 -n4 sh -c 'srun --mpi=pmix ./solver &&
        srun --joulemark-scope=cpu true && mkdir parts && "$0" parts 1234 parts' \
        "$JOULEMARK_PREFIX/libexec/joulemark/joulemark-slurm"
    wait_for_empty_queue
    cp joulemark-1234.h5 joulemark-1230.h5
}

teardown_file() { cluster_stop; }
setup() { enter_workdir && site_config; }
teardown() { [[ -z ${RAN_EXAMPLES:-} ]] || cluster_settle; }

subcommands() {
    joulemark --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
}

# run_examples: each line of standard input must succeed, and warn of nothing but
# what this machine lacks. Those that build, install or test are left to the
# suites of their own.
run_examples() {
    local example examples count=0
    mapfile -t examples < <(awk '!seen[$0]++')
    RAN_EXAMPLES=1
    as_user cp -r "$JOB_DIRECTORY"/* .
    for example in "${examples[@]}"; do
        [[ $example =~ ^(sudo )?(joulemark|srun|sbatch|salloc)\  ]] || continue
        echo "\$ $example"
        example=${example//NODE/n2}
        example=${example//\/var\/lib\/prometheus\/node-exporter/.}
        [[ $example != *.parts* ]] || as_user cp -r parts joulemark-1234.parts
        # A loaded machine may fail this check of its hardware.
        [[ $example != *--validate ]] || example+=" || ((\$? == 1))"
        if [[ $example == sudo\ * ]]; then
            run -0 as_admin bash -o pipefail -c "${example#sudo }"
        else
            run -0 as_user PATH="$PWD:$PATH" SLURM_MPI_TYPE=pmix \
                bash -o pipefail -c "$example"
        fi
        [[ $example == *-events=* || $output != *"joulemark: warning"* ]]
        count=$((count + 1))
    done
    ((count > 0))
}

# Print the flags that standard input names.
flags() {
    grep -oP '(?<![\w\]-])(--[a-z][a-z0-9-]*[a-z0-9]|-[a-zA-Z]\b)' | sort -u
}

help_flags() {
    joulemark "$@" --help | sed -n '/^Options:/,/^$/p' | flags
}

# all_in WHERE LIST: each line of standard input, which has some, is in the list.
all_in() {
    local items
    items=$(cat)
    [[ $items ]] && ! grep -vxF -e "$2" <<<"$items" | sed "s|\$| is not in $1|" | grep .
}

@test "the examples of the pages work" {
    local pages=("$SOURCE_DIR"/{README.md,docs/*.md})
    run_examples < <(manual commands "${pages[@]}")
}

@test "the examples of the man pages work" {
    run_examples < <(manual commands docs/man/joulemark{.1,-slurm.7})
}

@test "each command's help fits a terminal, and has an example that works" {
    local command
    for command in "" $(subcommands); do
        run -0 joulemark ${command:+"$command"} --help
        fits_80_columns <<<"$output"
        [[ $output == "Usage: joulemark $command"*"Example:"*"joulemark $command"* ]]
        sed -n '/^Example:/,$s/^  //p' <<<"$output" >>examples
    done
    run_examples <examples
}

@test "the examples of a configuration have no mistake" {
    local file
    manual blocks docs/site.md ini >site.conf
    manual man joulemark.conf.5 EXAMPLE | grep -v '^\.' >man.conf
    for file in site.conf man.conf; do
        grep -q = "$file"
        chmod 644 "$file"
        JOULEMARK_CONF=$file run joulemark doctor --csv
        grep -x "configuration,works,$file,.*" <<<"$output"
    done
}

@test "the examples of marking a phase build, and mark it" {
    local flags program
    read -ra flags < <(pkg-config --cflags --libs joulemark)
    flags+=("-Wl,-rpath,$JOULEMARK_PREFIX/lib")
    { manual blocks docs/phases.md c | sed '1a static void solve(void) {} int main(void) {' &&
        echo '}'; } >marked.c
    { manual blocks docs/phases.md fortran && echo end; } >marked.f90
    cc -Werror -o in-c marked.c "${flags[@]}"
    gfortran -o in-fortran marked.f90 "${flags[@]}"
    for program in in-c in-fortran; do
        joulemark run -o "$program.h5" "./$program"
        holds 'map(.phase) == ["solve"]' phases "$program.h5"
    done
}

@test "the format page has just the tables, columns, attributes, units and enums of a report" {
    require_root "to count on each CPU"
    manual format_of_page >page
    manual format_of_report "$JOB_DIRECTORY/joulemark-1234.h5" >report
    # Only a crash or a hang fills the table of frames.
    build_program hot_spots
    run ! joulemark run -o crash.h5 "$PROGRAMS/hot_spots" segfault
    manual format_of_report crash.h5 | grep ^frames >>report
    # That job had no GPUs.
    "$JOULEMARK_BUILD/tests/parts/generate" --gpus gpus.parts
    joulemark merge -o gpus.h5 gpus.parts
    manual format_of_report gpus.h5 | grep '^gpus' | grep -v ' means ' >>report
    diff <(sort page) <(sort report)
}

@test "joulemark(1) and --help have the same commands, and the same flags for each" {
    local command own shared given
    diff <(subcommands | sort) <(sed -n 's/^\.SS //p' "$SOURCE_DIR/docs/man/joulemark.1" | sort)
    for command in $(subcommands); do
        own=$(manual man joulemark.1 "$command" | flags)
        given=$(help_flags "$command")
        case $command in
        acct | archive) shared=(ACCOUNTING) ;;
        site | statement | writeback) shared=(ACCOUNTING acct) ;;
        *) shared=("TABLE OPTIONS") ;;
        esac
        [[ -z $own ]] || all_in "$command --help" "$given" <<<"$own"
        all_in "joulemark(1) for $command" \
            "$(manual man joulemark.1 SYNOPSIS "$command" "${shared[@]}" | flags)" <<<"$given"
        echo "$given" >>in-help
    done
    # The two plurals are not worth a line of help.
    { help_flags && printf '%s\n' --nodes --ranks; } >>in-help
    manual man joulemark.1 SYNOPSIS ACCOUNTING "TABLE OPTIONS" | flags |
        all_in "any --help" "$(<in-help)"
    grep -rohP '\{"\K[a-z0-9-]+(?=", \w+_argument)' "$SOURCE_DIR/agg/cli" | sed 's/^/--/' |
        all_in "any --help" "$(<in-help)"
}

@test "joulemark-slurm(7) and srun --help have the same flags" {
    as_user srun --help | flags | grep joulemark >in-help
    manual man joulemark-slurm.7 OPTIONS | flags | diff - in-help
}

@test "joulemark.conf(5) has just the keys that are read, with their defaults" {
    # The unit tests hold the sample against the keys and the rules.
    awk '/^\[/ { section = $0 }
        /^#[a-z_]+ = / { print section, substr(is_example ? $1 : $0, 2) }
        { is_example = /for example:$/ }' "$SOURCE_DIR/common/config/joulemark.conf" | sort >keys
    awk '/^\.SH/ { section = $2 } is_tag && section ~ /^\[/ { $1 = section; print }
        { is_tag = $0 == ".TP" }' "$SOURCE_DIR/docs/man/joulemark.conf.5" |
        sed 's/archive_user = root/archive_user/' | sort | diff - keys
    [[ -s keys ]]
}

@test "links and named paths lead somewhere, and the README lists each page" {
    local page
    { manual links && manual paths; } >verdicts
    run ! grep ^broken verdicts
    grep -q '^ok README.md docs/page.png' verdicts
    grep -q '^ok testing.md tests/lib/helpers.bash' verdicts
    for page in "$SOURCE_DIR"/docs/*.md; do
        grep "^| .*(docs/${page##*/})" "$SOURCE_DIR/README.md"
    done
}

@test "the manual's make targets and configure options exist" {
    local pages=("$SOURCE_DIR"/{README.md,docs/*.md})
    manual commands "${pages[@]}" >examples
    grep -oP '(^|&& |sudo )make \K[a-z-]+' examples | all_in Makefile \
        "$(grep -oP '^[a-z -]+(?=:)' "$JOULEMARK_BUILD/Makefile" | tr ' ' '\n')"
    grep -oP '\./configure\K[^&]*' examples | flags | all_in "configure --help" \
        "$("$SOURCE_DIR/configure" --help | flags)"
}
