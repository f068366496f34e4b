#!/usr/bin/env bats
# The Python module, as `make install` leaves it.
# shellcheck disable=SC2016 # backquotes of Markdown

load ../lib/helpers
load ../lib/report

setup() {
    enter_workdir
    PYTHONPATH=$(find "$JOULEMARK_PREFIX" -path '*/joulemark/py.typed')
    export PYTHONPATH=${PYTHONPATH%/joulemark/*} PYTHONDONTWRITEBYTECODE=1
}

# make_report [OPTION...] parts [SIZE...]: job.h5, of a synthetic job.
make_report() {
    "$JOULEMARK_BUILD/tests/parts/generate" "$@"
    joulemark merge parts -o job.h5 &>/dev/null
}

@test "phases nest, end at an exception, and need only the standard library" {
    joulemark run -o job.h5 -- /usr/bin/python3 -S "$TESTS_DIR/programs/marks.py"
    holds 'map([.phase, .count]) | sort == [["fails", 1], ["step", 3], ["step/größe", 3]]' \
        phases job.h5
}

@test "a phase of an mpi4py program has its MPI calls" {
    joulemark run -o job.h5 -- /usr/bin/python3 "$TESTS_DIR/programs/marks.py" --mpi
    holds 'map(select(.phase == "meet").call) == ["MPI_Barrier"]' calls job.h5 --by-phase
}

@test "in a job that is not profiled, a phase does nothing" {
    run -0 /usr/bin/python3 -S "$TESTS_DIR/programs/marks.py"
    [[ $output == caught ]]
}

@test "a report is read with enums as names, and its power is that of series" {
    make_report --traffic --killed parts 3 2 4 11
    joulemark series job.h5 --csv >series.csv
    /usr/bin/python3 - "$TESTS_DIR/data/format-1/report.h5" <<'PYTHON'
import sys
import h5py, joulemark, numpy, pandas

report = joulemark.read("job.h5")
assert list(report) == list(h5py.File("job.h5")) and "nothing" not in report
assert report["job"]["state"][0] == "TIMEOUT" and report["job"]["name"][0] == "synthetic"
assert set(report["meters"]["domain"]) == {"package", "core", "dram"}
assert report["meters"]["in_total"].dtype == bool
series = pandas.read_csv("series.csv").query("metric == 'power_w'")
power = joulemark.power(report)
assert len(power) == 30 and list(power["node"]) == list(series["node"])
assert numpy.allclose(power[["elapsed_s", "power_w"]], series[["elapsed_s", "value"]])
assert all(len(table) > 0 for table in joulemark.read(sys.argv[1]).values())
PYTHON
}

@test "without a meter there is no power, and another file is refused" {
    make_report parts 2 2 4 0
    /usr/bin/python3 -c 'import joulemark
assert joulemark.power(joulemark.read("job.h5")).empty'
    run -1 /usr/bin/python3 -c 'import joulemark; joulemark.read("parts/n1.part")'
    [[ $output == *'parts/n1.part is not a Joulemark report'* ]]
}

@test "the manual's program draws the power curve" {
    make_report parts
    mv job.h5 joulemark-1234.h5
    sed -n '/^## Read it in Python/,/^## [^R]/p' "$SOURCE_DIR/docs/using.md" |
        sed -n '/^```python/,/^```$/{/^```/!p}' >curve.py
    (($(grep -c . curve.py) <= 5))
    /usr/bin/python3 curve.py
    [[ $(head -n 1 power.csv) == elapsed_s,n1,n2 && $(wc -l <power.csv) == 101 ]]
}
