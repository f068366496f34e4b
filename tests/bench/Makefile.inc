check_PROGRAMS += tests/bench/rows
tests_bench_rows_LDADD = agg/libsite.la agg/libanalysis.la agg/libview.la \
	agg/libreport.la

EXTRA_DIST += tests/bench/acct tests/bench/collector tests/bench/launch \
	tests/bench/merge tests/bench/mpi tests/bench/mpi_calls.c \
	tests/bench/mpi_floor.c tests/bench/mpi_start.c \
	tests/bench/resting_rank.c tests/bench/scale.sh tests/bench/show

.PHONY: bench bench-acct bench-collector bench-launch bench-merge bench-show
bench:
	$(srcdir)/tests/bench/mpi
bench-acct:
	$(srcdir)/tests/bench/acct $(JOBS)
bench-collector:
	$(srcdir)/tests/bench/collector
bench-launch:
	$(srcdir)/tests/bench/launch
bench-merge:
	$(srcdir)/tests/bench/merge $(NODES)
bench-show: agg/joulemark tests/parts/generate
	$(srcdir)/tests/bench/show .
