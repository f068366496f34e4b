noinst_LTLIBRARIES += agg/libworkers.la
agg_libworkers_la_SOURCES = \
	agg/site/workers/pool.c agg/site/workers/pool.h \
	agg/site/workers/progress.c agg/site/workers/progress.h

noinst_LTLIBRARIES += agg/libarchive.la
agg_libarchive_la_SOURCES = \
	agg/site/archive/allocation.c agg/site/archive/allocation.h \
	agg/site/archive/archive.c agg/site/archive/archive.h \
	agg/site/archive/extract.c agg/site/archive/extract.h \
	agg/site/archive/grant.c agg/site/archive/grant.h \
	agg/site/archive/ingest.c agg/site/archive/ingest.h \
	agg/site/archive/keys.c agg/site/archive/keys.h \
	agg/site/archive/metered.c agg/site/archive/metered.h \
	agg/site/archive/prune.c agg/site/archive/prune.h \
	agg/site/archive/row.c agg/site/archive/row.h \
	agg/site/archive/sandbox.c agg/site/archive/sandbox.h \
	agg/site/archive/store.c agg/site/archive/store.h \
	agg/site/archive/tree.c agg/site/archive/tree.h
agg_libarchive_la_CFLAGS = $(AM_CFLAGS) $(ACL_CFLAGS) $(JANSSON_CFLAGS)
agg_libarchive_la_LIBADD = $(ACL_LIBS)

noinst_LTLIBRARIES += agg/libindex.la
agg_libindex_la_SOURCES = \
	agg/site/index/database.c agg/site/index/database.h \
	agg/site/index/elements.c agg/site/index/elements.h \
	agg/site/index/history.c agg/site/index/history.h \
	agg/site/index/index.c agg/site/index/index.h \
	agg/site/index/lookup.c agg/site/index/lookup.h \
	agg/site/index/update.c agg/site/index/update.h
agg_libindex_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS)
agg_libindex_la_LIBADD = $(SQLITE_LIBS)

noinst_LTLIBRARIES += agg/libslurmdb.la
agg_libslurmdb_la_SOURCES = \
	agg/site/slurm/records.c agg/site/slurm/records.h \
	agg/site/slurm/tool.c agg/site/slurm/tool.h \
	agg/site/slurm/writeback.c agg/site/slurm/writeback.h
agg_libslurmdb_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS)

noinst_LTLIBRARIES += agg/libquery.la
agg_libquery_la_SOURCES = \
	agg/site/query/job_filter.c agg/site/query/job_filter.h \
	agg/site/query/metrics.c agg/site/query/metrics.h \
	agg/site/query/overview.c agg/site/query/overview.h \
	agg/site/query/overview_page.c \
	agg/site/query/overview_text.c \
	agg/site/query/periods.c agg/site/query/periods.h \
	agg/site/query/pricing.c agg/site/query/pricing.h \
	agg/site/query/reconcile.c agg/site/query/reconcile.h \
	agg/site/query/result_set.c agg/site/query/result_set.h \
	agg/site/query/statement.c agg/site/query/statement.h \
	agg/site/query/statement_page.c \
	agg/site/query/time_spec.c agg/site/query/time_spec.h \
	agg/site/query/usage.c agg/site/query/usage.h
agg_libquery_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS)
nodist_agg_libquery_la_SOURCES = agg/site/site_script.c

agg/site/site_script.c: agg/html/embed.awk agg/site/query/page.js
	$(HTML_EMBED)

CLEANFILES += $(nodist_agg_libquery_la_SOURCES)
EXTRA_DIST += agg/site/query/page.js
