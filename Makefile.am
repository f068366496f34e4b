ACLOCAL_AMFLAGS = -I build-aux/m4

# Root starts these programs, so their places are fixed at build time.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir) \
	-DJM_VERSION='"$(VERSION)"' \
	-DJM_COMMAND_PATH='"$(bindir)/joulemark"' \
	-DJM_COLLECTOR_PATH='"$(pkglibexecdir)/joulemark-collect"' \
	-DJM_PROBE_PATH='"$(pkglibexecdir)/joulemark-probe"' \
	-DJM_PLUGIN_PATH='"$(libdir)/slurm/joulemark.so"' \
	-DJM_MERGER_PATH='"$(pkglibexecdir)/joulemark-merge"' \
	-DJM_PRELOAD_PATH='"$(pkglibdir)/libjoulemark-pmpi.so"' \
	-DJM_SQUEUE_PATH='"$(SQUEUE)"' \
	-DJM_CONFIG_PATH='"$(sysconfdir)/joulemark.conf"'

BASE_CFLAGS = -std=c11 -fvisibility=hidden -fstack-protector-strong
WARNING_CFLAGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wpointer-arith -Wundef -Wvla -Wwrite-strings \
	-Wno-format-truncation
AM_CFLAGS = $(BASE_CFLAGS) $(WARNING_CFLAGS) $(WERROR_CFLAGS)
AM_LDFLAGS = -Wl,--as-needed -Wl,-z,relro -Wl,-z,now

bin_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
dist_man_MANS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
pkglibexec_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md docs scripts tests
TESTS =

include_HEADERS = include/joulemark.h
noinst_HEADERS = \
	include/jm/error.h \
	include/jm/record.h \
	include/jm/welcome.h

include spank/Makefile.inc
include spank/probe/Makefile.inc
include pmpi/Makefile.inc
include agg/report/Makefile.inc
include agg/analysis/Makefile.inc
include agg/html/Makefile.inc
include agg/site/Makefile.inc
include agg/cli/Makefile.inc
include tests/parts/Makefile.inc
include tests/unit/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/bench/Makefile.inc
