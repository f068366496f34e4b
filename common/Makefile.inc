# What spank/ and agg/ share. The plugin takes the part that needs only libc, in
# objects of its own: they cannot have ASan.
noinst_LTLIBRARIES += common/libclient.la common/libcommon.la
common_libclient_la_SOURCES = \
	common/child.c common/child.h \
	common/options.c include/jm/options.h \
	common/pidfd.c common/pidfd.h \
	common/preload.c common/preload.h \
	common/session.c include/jm/session.h include/jm/control.h \
	common/sockets.c common/sockets.h \
	common/text_file.c common/text_file.h
common_libcommon_la_SOURCES = \
	common/archive_key.c common/archive_key.h \
	common/array.c common/array.h \
	common/clock.c common/clock.h \
	common/config/keys.c common/config/keys.h \
	common/config/load.c include/jm/config.h \
	common/config/rates.c include/jm/rates.h \
	common/config/site.c \
	common/config/slurm_setup.c include/jm/slurm_setup.h \
	common/config/text.c common/config/text.h \
	common/demangle.c common/demangle.h \
	common/dict.c common/dict.h \
	common/dir_list.c common/dir_list.h \
	common/fields.c common/fields.h \
	common/files.c common/files.h \
	common/gzip.c common/gzip.h \
	common/hostlist.c common/hostlist.h \
	common/library_kind.c common/library_kind.h \
	common/limits.c common/limits.h \
	common/metrics.c include/jm/metrics.h \
	common/program_name.c common/program_name.h \
	common/records.c common/records.h \
	common/series.c common/series.h \
	common/sorted.h \
	common/spelling.c include/jm/spelling.h \
	common/temp_file.c common/temp_file.h \
	common/timed.c common/timed.h
common_libcommon_la_CPPFLAGS = $(AM_CPPFLAGS) $(INIH_CFLAGS)
common_libcommon_la_LIBADD = common/libclient.la $(INIH_LIBS) $(ZLIB_LIBS) -ldl -lpthread

# Only a sample: the configuration itself is the site's, and never installed.
dist_pkgdata_DATA = common/config/joulemark.conf
