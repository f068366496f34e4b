noinst_LTLIBRARIES += agg/libview.la
agg_libview_la_SOURCES = \
	agg/view/text.c agg/view/text.h
agg_libview_la_CFLAGS = $(AM_CFLAGS) $(JANSSON_CFLAGS) $(SMARTCOLS_CFLAGS)
agg_libview_la_LIBADD = $(JANSSON_LIBS) $(SMARTCOLS_LIBS) -lm

bin_PROGRAMS += agg/joulemark
agg_joulemark_SOURCES = \
	agg/cli/command.c agg/cli/command.h \
	agg/cli/main.c
agg_joulemark_LDADD = agg/libview.la
