# shellcheck shell=bash
# Finding and ending the processes that a script started, and no others.

# identity_of PID: print PID:START_TIME, which no later process will share.
# Fails if the process has ended.
identity_of() {
    local stat fields
    read -r stat 2>/dev/null <"/proc/$1/stat" || return 1
    read -ra fields <<<"${stat##*) }"
    [[ ${fields[0]} != Z ]] && echo "$1:${fields[19]}"
}

# is_alive IDENTITY, has_ended IDENTITY
is_alive() {
    [[ $1 && $(identity_of "${1%:*}") == "$1" ]]
}

has_ended() {
    ! is_alive "$1"
}

# descendants_of PID: print their ids, parents first, without this script and
# the processes that make the list.
descendants_of() {
    local lister=$BASHPID pid parent i queue=("$1")
    local -A children=()
    while read -r pid parent; do
        ((pid == lister)) || children[$parent]+=" $pid"
    done < <(ps -e -o pid= -o ppid=)
    for ((i = 0; i < ${#queue[@]}; i++)); do
        for pid in ${children[${queue[i]}]:-}; do
            queue+=("$pid")
            ((pid == $$)) || echo "$pid"
        done
    done
}

# Kill all that this script ever started. Its parent must be `tini -s`, which
# adopts the daemons that detach themselves.
kill_offspring() {
    local pids
    disown -a
    while pids=$(descendants_of "$PPID") && [[ $pids ]]; do
        # shellcheck disable=SC2086
        kill -KILL $pids 2>/dev/null || true
        sleep 0.02
    done
}

# A daemon that keeps its caller's pipes open makes the caller wait for it.
close_inherited_descriptors() {
    local path fd
    for path in "/proc/$BASHPID/fd/"*; do
        fd=${path##*/}
        ((fd <= 2)) || exec {fd}>&-
    done
}
