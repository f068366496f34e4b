noinst_HEADERS += include/jm/rank_page.h
EXTRA_DIST += pmpi/calls.txt pmpi/wrappers.awk pmpi/joulemark.pc.in
CLEANFILES += pmpi/wrappers.c pmpi/joulemark.pc

# What writes the page, and knows neither MPI nor the collector.
pmpi_page_sources = \
	pmpi/base.h \
	pmpi/call.c pmpi/call.h \
	pmpi/kernel.c pmpi/kernel.h \
	pmpi/phase.c \
	pmpi/rank.c pmpi/rank.h

pkglib_LTLIBRARIES += pmpi/libjoulemark-pmpi.la
pmpi_libjoulemark_pmpi_la_SOURCES = \
	$(pmpi_page_sources) \
	pmpi/abi.c pmpi/abi.h \
	pmpi/bytes.c pmpi/bytes.h \
	pmpi/chain.c pmpi/chain.h \
	pmpi/join.c pmpi/join.h \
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
