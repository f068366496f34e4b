noinst_LTLIBRARIES += agg/libreport.la
agg_libreport_la_SOURCES = \
	agg/merge/merge.h \
	agg/report/columns.c agg/report/columns.h \
	agg/report/reader.h \
	agg/report/schema.c agg/report/schema.h
agg_libreport_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CFLAGS)
agg_libreport_la_LIBADD = $(HDF5_LIBS) $(ZLIB_LIBS) -lm
