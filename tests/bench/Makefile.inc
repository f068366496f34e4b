check_PROGRAMS += tests/bench/rows
tests_bench_rows_LDADD = $(agg_libs)

if WITH_COLLECTOR
check_PROGRAMS += tests/bench/many_nodes
endif
tests_bench_many_nodes_SOURCES = tests/bench/many_nodes.c $(synthetic_sources)
tests_bench_many_nodes_LDADD = spank/libcollector.la

bench_files = $(filter-out %/rows %/many_nodes %.o, \
	$(wildcard $(srcdir)/tests/bench/*))
EXTRA_DIST += $(bench_files)

.PHONY: bench bench-acct bench-collector bench-filing bench-gather bench-launch \
	bench-merge bench-page bench-samples bench-show
bench:
	$(srcdir)/tests/bench/mpi
bench-acct:
	$(srcdir)/tests/bench/acct $(JOBS)
bench-collector:
	$(srcdir)/tests/bench/collector
bench-filing:
	$(srcdir)/tests/bench/filing $(JOBS)
bench-gather:
	$(srcdir)/tests/bench/gather
bench-launch:
	$(srcdir)/tests/bench/launch
bench-merge:
	$(srcdir)/tests/bench/merge $(NODES)
bench-page: agg/joulemark tests/parts/generate
	$(srcdir)/tests/bench/page .
bench-samples:
	$(srcdir)/tests/bench/samples
bench-show: agg/joulemark tests/parts/generate
	$(srcdir)/tests/bench/show .
