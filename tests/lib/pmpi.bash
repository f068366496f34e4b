# What the suites of the preloaded library share. Load it after helpers.

# shellcheck disable=SC2034
PRELOAD=$JOULEMARK_PREFIX/lib/joulemark/libjoulemark-pmpi.so

profile() {
    as_user joulemark run -o r.h5 -- "$@"
}

# profile_mpi openmpi|mpich ARGUMENT...: the arguments are mpirun's.
profile_mpi() {
    if [[ $1 == mpich ]]; then
        profile mpirun.mpich -launcher fork -hosts 127.0.0.1 "${@:2}"
    else
        profile mpirun.openmpi "${@:2}"
    fi
}

# rows COLUMNS COMMAND...: the report's table as sorted CSV, without its header.
rows() {
    joulemark "${@:2}" --csv --format "$1" r.h5 | tr -d '\r' | tail -n +2 |
        LC_ALL=C sort
}

# rows_are "ROW..." COLUMNS COMMAND...: offsets in phases' names are left out.
rows_are() {
    local found
    found=$(rows "${@:2}" | sed 's/+0x[0-9a-f]*//' | LC_ALL=C sort | xargs)
    [[ $found == "$1" ]] || { echo "$found" && false; }
}

# Fails, and prints them, if lines of standard input are not rows of calls.
assert_calls() {
    local expected missing
    expected=$(LC_ALL=C sort)
    rows rank,call,count,bytes calls --by-rank >calls.csv
    missing=$(LC_ALL=C comm -23 - calls.csv <<<"$expected")
    [[ $expected && -z $missing ]] || { echo "missing: $missing" && false; }
}

# compile COMPILER SOURCE OUTPUT [FLAG...]
compile() {
    "$1" -D_GNU_SOURCE -o "$3" "$TESTS_DIR/programs/$2" "${@:4}"
    chmod 755 "$3"
}
