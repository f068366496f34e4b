agg/site/site_script.c: agg/html/embed.awk agg/site/query/page.js
	$(HTML_EMBED)

noinst_LTLIBRARIES += agg/libsite.la
agg_libsite_la_SOURCES = \
	agg/site/archive/archive.c agg/site/archive/archive.h \
	agg/site/archive/filing.c agg/site/archive/filing.h \
	agg/site/archive/lookup.c agg/site/archive/lookup.h \
	agg/site/archive/placing.c agg/site/archive/placing.h \
	agg/site/archive/prune.c agg/site/archive/prune.h \
	agg/site/archive/shelf.c agg/site/archive/shelf.h \
	agg/site/index/database.c agg/site/index/database.h \
	agg/site/index/extract.c agg/site/index/extract.h \
	agg/site/index/index.c agg/site/index/index.h \
	agg/site/index/pool.c agg/site/index/pool.h \
	agg/site/index/progress.c agg/site/index/progress.h \
	agg/site/index/row.c agg/site/index/row.h \
	agg/site/index/update.c agg/site/index/update.h \
	agg/site/query/answer.c agg/site/query/answer.h \
	agg/site/query/choice.c agg/site/query/choice.h \
	agg/site/query/metrics.c agg/site/query/metrics.h \
	agg/site/query/moment.c agg/site/query/moment.h \
	agg/site/query/overview.c agg/site/query/overview.h \
	agg/site/query/overview_page.c \
	agg/site/query/overview_text.c \
	agg/site/query/periods.c agg/site/query/periods.h \
	agg/site/query/usage.c agg/site/query/usage.h
nodist_agg_libsite_la_SOURCES = agg/site/site_script.c
agg_libsite_la_CFLAGS = $(AM_CFLAGS) $(ACL_CFLAGS) $(JANSSON_CFLAGS) \
	$(SQLITE_CFLAGS)
agg_libsite_la_LIBADD = $(ACL_LIBS) $(JANSSON_LIBS) $(SQLITE_LIBS) -lm

CLEANFILES += $(nodist_agg_libsite_la_SOURCES)
EXTRA_DIST += agg/site/query/page.js
