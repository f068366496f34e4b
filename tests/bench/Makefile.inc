check_PROGRAMS += tests/bench/rows
tests_bench_rows_LDADD = $(agg_libs)

bench_files = $(filter-out %/rows %.o, $(wildcard $(srcdir)/tests/bench/*))
EXTRA_DIST += $(bench_files)

.PHONY: bench bench-acct bench-collector bench-launch bench-merge bench-page \
	bench-show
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
bench-page: agg/joulemark tests/parts/generate
	$(srcdir)/tests/bench/page .
bench-show: agg/joulemark tests/parts/generate
	$(srcdir)/tests/bench/show .
