noinst_LTLIBRARIES += spank/librecords.la
spank_librecords_la_SOURCES = \
	spank/collector/records.c spank/collector/records.h
spank_librecords_la_LIBADD = $(ZLIB_LIBS)
