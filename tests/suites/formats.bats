#!/usr/bin/env bats
# What was stored in each released format opens, whole. The samples are never
# made again: a new format version adds a directory of its own.

load ../lib/helpers

setup() { enter_workdir; }

# The figures that were released with format 1.
tables() {
    joulemark show "$1" --json |
        jq -r '[.job_id, .state, .complete, .elapsed_s, .energy_j] | @csv'
    joulemark ranks "$1" --csv \
        --format step,rank,node,compute_s,mpi_s,mem_bw_bytes_per_s,energy_j,last_call
    joulemark phases "$1" --by-rank --csv --format rank,phase,count,time_s,mpi_s
    joulemark calls "$1" --by-rank --csv --format rank,call,count,bytes,time_s
    joulemark energy "$1" --csv --format node,domain,index,meter_j,job_j,source,quality
}

@test "a report of format 1 reads as it always did" {
    tables "$TESTS_DIR/data/format-1/report.h5" |
        diff - "$TESTS_DIR/data/format-1/tables.csv"
}

@test "parts of format 1 merge into the same figures" {
    joulemark merge -o r.h5 "$TESTS_DIR/data/format-1/parts"
    tables r.h5 | diff - "$TESTS_DIR/data/format-1/tables.csv"
}

@test "a new report has every dataset that format 1 had" {
    joulemark merge -o r.h5 "$TESTS_DIR/data/format-1/parts"
    h5ls -r "$TESTS_DIR/data/format-1/report.h5" | cut -d ' ' -f 1 | sort >old
    h5ls -r r.h5 | cut -d ' ' -f 1 | sort >new
    [[ -s old && -z $(comm -23 old new) ]]
}
