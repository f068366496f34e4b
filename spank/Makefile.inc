# What the plugin, the collector and the commands share. The plugin takes the
# half that needs only libc.
noinst_LTLIBRARIES += spank/libclient.la spank/libcommon.la
spank_libclient_la_SOURCES = \
	spank/common/options.c include/jm/options.h
spank_libcommon_la_SOURCES = \
	spank/common/config.c include/jm/config.h \
	spank/common/spelling.c include/jm/spelling.h
spank_libcommon_la_CPPFLAGS = $(AM_CPPFLAGS) $(INIH_CFLAGS)
spank_libcommon_la_LIBADD = spank/libclient.la $(INIH_LIBS)

noinst_LTLIBRARIES += spank/librecords.la
spank_librecords_la_SOURCES = \
	spank/collector/records.c spank/collector/records.h
spank_librecords_la_LIBADD = $(ZLIB_LIBS)
