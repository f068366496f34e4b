#!/usr/bin/env bats
# Bash completion, typed into an interactive shell.

load ../lib/helpers

setup() {
    [[ -r /usr/share/bash-completion/bash_completion ]] || skip "needs bash-completion"
    cd "$BATS_TEST_TMPDIR" || return
}

# offers TEXT...: for each, a line of what Tab offers after it.
offers() {
    /usr/bin/python3 "$TESTS_DIR/programs/press_tab.py" \
        "$JOULEMARK_PREFIX/share/bash-completion/completions/joulemark" "$@"
}

# assert_offers TEXT EXPECTED [TEXT EXPECTED]...
assert_offers() {
    local texts=() expected=()
    while (($#)); do
        texts+=("joulemark $1") expected+=("$2")
        shift 2
    done
    diff <(printf '%s\n' "${expected[@]}") <(offers "${texts[@]}")
}

commands_in_source() {
    grep -rhA 1 '^const struct jm_command jm_command_' "$SOURCE_DIR/agg/cli" |
        sed -n 's/.*\.name = "\(.*\)".*/\1/p' | LC_ALL=C sort
}

@test "every command is offered" {
    assert_offers '' "$(commands_in_source | xargs)" ra ranks --v --version
}

@test "a command's flags are those of its help, and it knows each" {
    mapfile -t commands < <(commands_in_source)
    texts=("${commands[@]/#/joulemark }")
    mapfile -t offered < <(offers "${texts[@]/%/ -}")
    for i in "${!commands[@]}"; do
        diff <(xargs -n 1 printf '%s\n' <<<"${offered[i]//=/}" | sort) \
            <(joulemark "${commands[i]}" --help | sed -n '/^Options/,/^$/p' |
                grep -oE -e '--[a-z][a-z0-9-]*' | sort -u)
        for flag in ${offered[i]}; do
            run joulemark "${commands[i]}" "${flag/%=/=1}" --help
            [[ $output != *unknown*option* && $output != *"needs a value"* ]]
        done
    done
}

@test "operands are reports, directories and the ids of jobs" {
    touch joulemark-12.h5 joulemark-15-r1.h5 notes.txt 'a b.h5'
    mkdir joulemark-13.parts
    assert_offers \
        'show ' 'a b.h5 joulemark-12.h5 joulemark-13.parts joulemark-15-r1.h5' \
        'ranks --csv 1' '12 13 15' \
        'diff 12 a' 'a b.h5' \
        'merge joulemark-13' joulemark-13.parts \
        'doctor ' '' \
        'archive re' rebuild \
        'archive --archive=/a:b --dry-run pr' prune \
        'archive prune ' '' \
        'archive add ' joulemark-13.parts \
        'nonsense ' ''
}

@test "a flag's value is a column, a file, a directory or a word" {
    touch notes.txt && mkdir node
    assert_offers \
        'ranks --format=rank,comp' rank,compute_s \
        'ranks -o al' all \
        'ranks --sort -mpi_sh' -mpi_share \
        'acct --format=energy_k' energy_kwh \
        'html 1 -o no' 'node notes.txt' \
        'doctor --sysroot no' node \
        'doctor --capture=no' node \
        'ranks --top ' '' \
        'run --scope=' 'cpu task' \
        'run --events=page_faults,minor' page_faults,minor_faults
}

@test "after run's own flags comes a command, with its own completion" {
    assert_offers \
        'run --int' --interval= \
        'run -o r.h5 --scope=cpu joulem' joulemark \
        'run --interval 1 -- joulem' joulemark \
        'run -- joulemark sho' show \
        'run joulemark show --al' --all
}

@test "what is typed or found is never run" {
    # shellcheck disable=SC2016
    touch 'joulemark-1$(touch ran).h5'
    # shellcheck disable=SC2016
    offers 'joulemark show 1' 'joulemark show j' "joulemark ranks -o '\$(touch ran),r"
    [[ ! -e ran ]]
}
