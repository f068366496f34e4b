ACLOCAL_AMFLAGS = -I build-aux/m4

# Root starts these programs, so their places are fixed at build time.
AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir)/include -I$(top_srcdir) \
	$(HARDENING_CPPFLAGS) \
	-DJM_VERSION='"$(VERSION)"' \
	-DJM_WITH_COLLECTOR=$(if $(filter yes,$(with_collector)),1,0) \
	-DJM_COMMAND_PATH='"$(bindir)/joulemark"' \
	-DJM_COLLECTOR_PATH='"$(pkglibexecdir)/joulemark-collect"' \
	-DJM_PROBE_PATH='"$(pkglibexecdir)/joulemark-probe"' \
	-DJM_SYMBOLS_PATH='"$(pkglibexecdir)/joulemark-symbols"' \
	-DJM_PLUGIN_PATH='"$(libdir)/slurm/joulemark.so"' \
	-DJM_MERGER_PATH='"$(pkglibexecdir)/joulemark-merge"' \
	-DJM_PRELOAD_PATH='"$(pkglibdir)/libjoulemark-pmpi.so"' \
	-DJM_MESSENGER_PATH='"$(pkglibexecdir)/joulemark-slurm"' \
	-DJM_SRUN_PATH='"$(SRUN)"' \
	-DJM_CONFIG_PATH='"$(sysconfdir)/joulemark.conf"'

# libtool keeps -fPIE and -pie from the shared objects.
BASE_CFLAGS = -std=c11 -fvisibility=hidden -fPIE $(HARDENING_CFLAGS)
WARNING_CFLAGS = -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wpointer-arith -Wundef -Wvla -Wwrite-strings \
	-Wno-format-truncation
AM_CFLAGS = $(BASE_CFLAGS) $(WARNING_CFLAGS) $(WERROR_CFLAGS)
AM_LDFLAGS = -pie -Wl,--as-needed -Wl,-z,relro -Wl,-z,now -Wl,-z,noexecstack

# Every user's ranks load the library, whatever the installer's umask was.
MKDIR_P = umask 022 && @MKDIR_P@

# $(FILL_IN) makes a file from its template, with the installation's places.
FILL_IN = $(AM_V_GEN)$(MKDIR_P) $(@D) && sed \
	-e 's|@libdir[@]|$(libdir)|' -e 's|@includedir[@]|$(includedir)|' \
	-e 's|@fortrandir[@]|$(fortrandir)|' -e 's|@API_RPATH[@]|$(API_RPATH)|' \
	-e 's|@VERSION[@]|$(VERSION)|' $< >$@.new && mv $@.new $@

bin_PROGRAMS =
check_LTLIBRARIES =
check_PROGRAMS =
lib_LTLIBRARIES =
noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
pkglibexec_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README.md
TESTS =

pythonpackagedir = $(pythondir)/joulemark
dist_pythonpackage_DATA = \
	include/python/joulemark/__init__.py \
	include/python/joulemark/py.typed

include_HEADERS = include/joulemark.h
noinst_HEADERS = \
	include/jm/error.h \
	include/jm/metric_table.h \
	include/jm/record.h \
	include/jm/handshake.h

include docs/man/Makefile.inc
include common/Makefile.inc
include spank/Makefile.inc
include spank/collector/Makefile.inc
include spank/symbols/Makefile.inc
include spank/probe/Makefile.inc
include pmpi/Makefile.inc
include agg/Makefile.inc
include tests/parts/Makefile.inc
include tests/unit/Makefile.inc
include tests/fuzz/Makefile.inc
include tests/bench/Makefile.inc

# Only directories in which nothing is built can go whole into the tarball.
built_test_directories = $(patsubst %/Makefile.inc,%, \
	$(wildcard $(srcdir)/tests/*/Makefile.inc))
plain_test_directories = $(filter-out $(built_test_directories), \
	$(wildcard $(srcdir)/tests/*))
EXTRA_DIST += docs scripts $(plain_test_directories)
AM_DISTCHECK_CONFIGURE_FLAGS = --with-slurm='$(with_slurm)'

dist-hook:
	find '$(distdir)' \( -name __pycache__ -o -name '*~' \) -prune \
	    -exec rm -rf {} +
