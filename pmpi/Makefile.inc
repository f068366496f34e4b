noinst_HEADERS += include/jm/rank_page.h
EXTRA_DIST += pmpi/calls.txt pmpi/wrappers.awk pmpi/joulemark.pc.in
CLEANFILES += pmpi/wrappers.c pmpi/joulemark.pc

# What writes the page, and knows nothing of MPI, the kernel or the collector.
pmpi_page_sources = \
	pmpi/base.h \
	pmpi/call.c pmpi/call.h \
	pmpi/phase.c \
	pmpi/rank.c pmpi/rank.h

pkglib_LTLIBRARIES += pmpi/libjoulemark-pmpi.la
pmpi_libjoulemark_pmpi_la_SOURCES = \
	$(pmpi_page_sources) \
	pmpi/abi.c pmpi/abi.h \
	pmpi/bytes.c pmpi/bytes.h \
	pmpi/chain.c pmpi/chain.h \
	pmpi/join.c pmpi/join.h \
	pmpi/kernel.c pmpi/kernel.h \
	pmpi/peer.c pmpi/peer.h \
	pmpi/world.c pmpi/world.h
nodist_pmpi_libjoulemark_pmpi_la_SOURCES = pmpi/wrappers.c
pmpi_libjoulemark_pmpi_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version \
	-Wl,-z,nodelete
# Both are part of libc since glibc 2.34.
pmpi_libjoulemark_pmpi_la_LIBADD = -ldl -lpthread

pmpi/wrappers.c: pmpi/wrappers.awk pmpi/calls.txt
	$(AM_V_GEN)$(MKDIR_P) pmpi && LC_ALL=C $(AWK) \
	    -f $(srcdir)/pmpi/wrappers.awk $(srcdir)/pmpi/calls.txt >$@.new \
	    && mv $@.new $@

lib_LTLIBRARIES += pmpi/libjoulemark.la
pmpi_libjoulemark_la_SOURCES = pmpi/api.c
pmpi_libjoulemark_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = pmpi/joulemark.pc

pmpi/joulemark.pc: pmpi/joulemark.pc.in Makefile
	$(AM_V_GEN)$(MKDIR_P) pmpi && sed -e 's|@libdir[@]|$(libdir)|' \
	    -e 's|@includedir[@]|$(includedir)|' -e 's|@VERSION[@]|$(VERSION)|' \
	    $(srcdir)/pmpi/joulemark.pc.in >$@

if HAVE_CMOCKA
pmpi_units = tests/unit/join_test tests/unit/page_test tests/unit/rank_test
check_PROGRAMS += $(pmpi_units)
TESTS += $(pmpi_units)

pmpi_unit_sources = spank/collector/page.c \
	tests/unit/decoded.c tests/unit/decoded.h
pmpi_unit_libs = spank/librecords.la $(CMOCKA_LIBS) $(ZLIB_LIBS) -lpthread

tests_unit_join_test_SOURCES = tests/unit/join_test.c pmpi/join.c \
	spank/collector/page.c
tests_unit_join_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_join_test_LDADD = $(pmpi_unit_libs)

tests_unit_page_test_SOURCES = tests/unit/page_test.c $(pmpi_unit_sources)
tests_unit_page_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_page_test_LDADD = $(pmpi_unit_libs)

tests_unit_rank_test_SOURCES = tests/unit/rank_test.c $(pmpi_unit_sources) \
	$(pmpi_page_sources)
tests_unit_rank_test_CFLAGS = $(TEST_CFLAGS)
tests_unit_rank_test_LDADD = $(pmpi_unit_libs)
endif
