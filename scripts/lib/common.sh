# shellcheck shell=bash
# What the scripts and the bats helpers share.

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

is_root() {
    ((EUID == 0))
}

# Print the comment at the top of the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# quietly COMMAND...: show its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    return 1
}

# wait_until COMMAND...: repeat COMMAND until it succeeds. The limit is far
# above any honest wait, so that a loaded machine does not reach it.
wait_until() {
    local deadline=$((SECONDS + ${WAIT_LIMIT_S:-60})) said
    until said=$("$@" 2>&1); do
        if ((SECONDS >= deadline)); then
            echo "gave up waiting for: $*${said:+$'\n'$said}" >&2
            return 1
        fi
        sleep "${WAIT_PAUSE_S:-0.05}"
    done
}

# Print a temporary directory that every user can enter; TMPDIR may be private.
public_tmp() {
    local tmp directory
    tmp=$(realpath -m "${TMPDIR:-/tmp}")
    directory=$tmp
    while [[ $directory ]]; do
        [[ $(stat -c %A "$directory" 2>/dev/null) == d*[xt] ]] || tmp=/tmp
        directory=${directory%/*}
    done
    echo "$tmp"
}

# Inside a job of the machine's own Slurm, its variables would make srun look
# for that job in the private cluster.
forget_outer_slurm() {
    local name
    for name in $(compgen -e); do
        [[ ! $name =~ ^(SLURM|SRUN|SBATCH|SALLOC)_ ]] || unset "$name"
    done
}

# Open MPI's settings for more ranks than cores.
oversubscribe_mpi() {
    export OMPI_MCA_mpi_yield_when_idle=1
    export OMPI_MCA_hwloc_base_binding_policy=none
    export OMPI_MCA_rmaps_base_oversubscribe=1
    # Skips a slow search for network hardware.
    export OMPI_MCA_pml=ob1
}

# The ordinary users that root becomes. Only a cluster knows them by name.
declare -gA USER_IDS=([alice]=4000 [bob]=4001)
# shellcheck disable=SC2034
declare -gA USER_ACCOUNTS=([alice]=physics [bob]=chemistry)

# become_user NAME HOME: set BECOME to the words that run a command as NAME.
become_user() {
    local id=${USER_IDS[$1]}
    # shellcheck disable=SC2034
    BECOME=(setpriv --reuid "$id" --regid "$id" --clear-groups
        env -u XDG_RUNTIME_DIR USER="$1" LOGNAME="$1" HOME="$2")
}
