#!/usr/bin/env bats
# joulemark run: no Slurm and no root.
# shellcheck disable=SC2016,SC2154

load ../lib/helpers
load ../lib/report
load ../lib/powercap

setup() {
    enter_workdir
    as_user mkdir tmp
}

profile() {
    as_user TMPDIR="$WORKDIR/tmp" "$JOULEMARK_PREFIX/bin/joulemark" run "$@"
}

@test "mpirun's ranks are profiled, and nothing is left behind" {
    build_program rank_sum
    run --separate-stderr -0 profile -o r.h5 -- \
        mpirun.openmpi -np 2 "$PROGRAMS/rank_sum"
    [[ $(sort <<<"$output") == $'rank 0 sum 1\nrank 1 sum 1' ]]
    [[ ${stderr_lines[-1]} == "$WORKDIR/r.h5" ]]
    holds 'map(select(.call == "MPI_Allreduce") | [.rank, .count, .bytes])
        == [[0, 1, 4], [1, 1, 4]]' calls --by-rank r.h5
    holds '.complete and .ranks == 2 and .job_id == null' show r.h5
    [[ -z $(find . -name 'joulemark*') ]]
}

@test "the exit status is the command's" {
    run -42 profile -o r.h5 sh -c 'exit 42'
    holds '.exit_code == 42' show r.h5
    run -139 profile -o r.h5 sh -c 'kill -SEGV $$'
    holds '.signal == 11' show r.h5
    run -127 profile -o r.h5 ./no-such-command
    [[ $output == *"cannot run ./no-such-command"* ]]
}

@test "the command keeps its input, and inherits no descriptor or blocked signal" {
    look='cat; ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status'
    as_user sh -c "$look" <<<typed >plain
    profile sh -c "$look" <<<typed >profiled
    diff plain profiled
}

@test "a signal to joulemark run reaches the command, and the report is written" {
    run -143 profile -o r.h5 sh -c 'kill -TERM $PPID; exec sleep 60'
    holds '.signal == 15 and .complete' show r.h5
}

@test "the report is written even if joulemark run is killed" {
    run -137 profile -o r.h5 sh -c 'kill -KILL $PPID'
    wait_until test -e r.h5
    holds '.complete == false' show r.h5
}

@test "energy is read under --sysroot" {
    make_zone root intel-rapl:0 package-1
    make_burner
    profile -o r.h5 --sysroot root --interval '250 MS' ./burn root 15
    holds 'map([.domain, .index, (.job_j | round)]) == [["package", 1, 150]]' \
        energy r.h5
    holds ".sysroot == \"$WORKDIR/root\"" show r.h5
}

@test "a meter that only root can read, or that stands still, is not 0 J" {
    make_zone root intel-rapl:0 package-0
    run -0 profile -o r.h5 --sysroot root sleep 0.2
    [[ $output != *"0 J"* ]]
    holds '.energy_j == null' show r.h5
    chmod 000 root/sys/class/powercap/*/energy_uj
    run -0 profile -o r.h5 --sysroot root true
    [[ $output == *"only root may read"*"srun --joulemark"* ]]
}

@test "a bad flag is refused before the command runs" {
    for flag in --interval=soon --scope=all --sysroot=absent --output=%z --bogus; do
        run -2 profile "$flag" touch launched
        [[ $output == *"${flag%=*}"* ]]
    done
    run -2 profile
    [[ ! -e launched ]]
}

@test "without a temporary directory the command still runs" {
    rmdir tmp
    run --separate-stderr -0 profile echo ran
    [[ $output == ran ]]
    warns_once TMPDIR
}
