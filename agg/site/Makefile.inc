noinst_LTLIBRARIES += agg/libsite.la
agg_libsite_la_SOURCES = \
	agg/site/archive.c agg/site/archive.h \
	agg/site/extract.c agg/site/extract.h \
	agg/site/filing.c agg/site/filing.h \
	agg/site/placing.c agg/site/placing.h \
	agg/site/pool.c agg/site/pool.h \
	agg/site/progress.c agg/site/progress.h \
	agg/site/row.c agg/site/row.h \
	agg/site/shelf.c agg/site/shelf.h
agg_libsite_la_CFLAGS = $(AM_CFLAGS) $(SITE_CFLAGS)
agg_libsite_la_LIBADD = $(ACL_LIBS) $(JANSSON_LIBS) $(SQLITE_LIBS) -lm
SITE_CFLAGS = $(ACL_CFLAGS) $(JANSSON_CFLAGS) $(SQLITE_CFLAGS)
