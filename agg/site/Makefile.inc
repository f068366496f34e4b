agg/site/site_script.c: agg/html/embed.awk agg/site/page.js
	$(HTML_EMBED)

noinst_LTLIBRARIES += agg/libsite.la
agg_libsite_la_SOURCES = \
	agg/site/answer.c agg/site/answer.h \
	agg/site/archive.c agg/site/archive.h \
	agg/site/choice.c agg/site/choice.h \
	agg/site/database.c agg/site/database.h \
	agg/site/extract.c agg/site/extract.h \
	agg/site/filing.c agg/site/filing.h \
	agg/site/index.c agg/site/index.h \
	agg/site/lookup.c agg/site/lookup.h \
	agg/site/metrics.c agg/site/metrics.h \
	agg/site/moment.c agg/site/moment.h \
	agg/site/overview.c agg/site/overview.h \
	agg/site/overview_page.c \
	agg/site/overview_text.c \
	agg/site/periods.c agg/site/periods.h \
	agg/site/placing.c agg/site/placing.h \
	agg/site/pool.c agg/site/pool.h \
	agg/site/progress.c agg/site/progress.h \
	agg/site/prune.c agg/site/prune.h \
	agg/site/ranges.c agg/site/ranges.h \
	agg/site/row.c agg/site/row.h \
	agg/site/shelf.c agg/site/shelf.h \
	agg/site/update.c agg/site/update.h \
	agg/site/usage.c agg/site/usage.h
nodist_agg_libsite_la_SOURCES = agg/site/site_script.c
agg_libsite_la_CFLAGS = $(AM_CFLAGS) $(ACL_CFLAGS) $(JANSSON_CFLAGS) \
	$(SQLITE_CFLAGS)
agg_libsite_la_LIBADD = $(ACL_LIBS) $(JANSSON_LIBS) $(SQLITE_LIBS) -lm

CLEANFILES += $(nodist_agg_libsite_la_SOURCES)
EXTRA_DIST += agg/site/page.js

check_PROGRAMS += tests/bench/rows
tests_bench_rows_SOURCES = tests/bench/rows.c
tests_bench_rows_LDADD = agg/libsite.la agg/libanalysis.la agg/libview.la \
	agg/libreport.la

.PHONY: bench-acct bench-merge
bench-acct:
	$(srcdir)/tests/bench/acct $(JOBS)
bench-merge:
	$(srcdir)/tests/bench/merge $(NODES)

if HAVE_CMOCKA
check_PROGRAMS += tests/unit/test_site_input
TESTS += tests/unit/test_site_input
tests_unit_test_site_input_SOURCES = tests/unit/test_site_input.c
tests_unit_test_site_input_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_site_input_LDADD = agg/libsite.la $(CMOCKA_LIBS)
endif
