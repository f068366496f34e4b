noinst_HEADERS += include/jm/segment.h include/jm/stack_copy.h
EXTRA_DIST += pmpi/calls.txt pmpi/wrappers.awk pmpi/joulemark.pc.in \
	pmpi/enroot-hook.in
CLEANFILES += pmpi/wrappers.c pmpi/joulemark.pc

# What writes the segment, and knows nothing of MPI or the collector.
pmpi_segment_sources = \
	pmpi/base.h \
	pmpi/attach.c pmpi/attach.h \
	pmpi/automatic.c pmpi/automatic.h \
	pmpi/call.c pmpi/call.h \
	pmpi/call_site.c pmpi/call_site.h \
	pmpi/libc.c pmpi/libc.h \
	pmpi/phase.c pmpi/phase.h \
	pmpi/phase_table.c pmpi/phase_table.h \
	pmpi/rank.c pmpi/rank.h \
	pmpi/phase_counters.c pmpi/phase_counters.h \
	pmpi/symbol.c pmpi/symbol.h \
	pmpi/timeline.c pmpi/timeline.h \
	pmpi/traffic.c pmpi/traffic.h \
	pmpi/interval.h

if WITH_COLLECTOR
pkglib_LTLIBRARIES += pmpi/libjoulemark-pmpi.la
endif
pmpi_libjoulemark_pmpi_la_SOURCES = \
	$(pmpi_segment_sources) \
	pmpi/apptainer.c pmpi/sandbox.c pmpi/sanitizer.c pmpi/static_mpi.c \
	pmpi/abi.c pmpi/abi.h \
	pmpi/annotations.c pmpi/annotations.h \
	pmpi/bytes.c pmpi/bytes.h \
	pmpi/chain.c pmpi/chain.h \
	pmpi/crash.c pmpi/crash.h \
	pmpi/io.c \
	pmpi/join.c pmpi/join.h \
	pmpi/kernel.c pmpi/kernel.h \
	pmpi/peer.c pmpi/peer.h \
	pmpi/persistent.c pmpi/persistent.h \
	pmpi/fast_path.c pmpi/fast_path.h \
	pmpi/sync.c pmpi/sync.h \
	pmpi/weak.c pmpi/weak.h \
	pmpi/world.c pmpi/world.h \
	pmpi/world_group.c pmpi/world_group.h \
	pmpi/wrappers.h pmpi/wrapper_template.h pmpi/wrapper_fast_path.h
nodist_pmpi_libjoulemark_pmpi_la_SOURCES = pmpi/wrappers.c
pmpi_libjoulemark_pmpi_la_CPPFLAGS = $(AM_CPPFLAGS) -include pmpi/libc.h
pmpi_libjoulemark_pmpi_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version \
	-Wl,-z,nodelete $(any_libc_ldflags)
# Linked against libc, the library would demand the symbol versions of the glibc
# that it was built with. Before glibc 2.34, some functions are in the two other
# libraries. Later releases keep them as empty files, and musl ignores them.
any_libc_ldflags = -Wc,-nodefaultlibs \
	-Wl,--push-state,--no-as-needed,-l:libdl.so.2,-l:libpthread.so.0,--pop-state
pmpi_libjoulemark_pmpi_la_LIBADD = -lgcc

if WITH_COLLECTOR
enroothookdir = $(pkgdatadir)/enroot
enroothook_SCRIPTS = pmpi/50-joulemark.sh
CLEANFILES += pmpi/50-joulemark.sh
endif
pmpi/50-joulemark.sh: pmpi/enroot-hook.in Makefile
	$(FILL_IN)

pmpi/wrappers.c: pmpi/wrappers.awk pmpi/calls.txt
	$(AM_V_GEN)$(MKDIR_P) pmpi && LC_ALL=C $(AWK) \
	    -f $(srcdir)/pmpi/wrappers.awk $(srcdir)/pmpi/calls.txt >$@.new \
	    && mv $@.new $@

lib_LTLIBRARIES += pmpi/libjoulemark.la
pmpi_libjoulemark_la_SOURCES = pmpi/api.c pmpi/fortran.c
pmpi_libjoulemark_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0

include_HEADERS += include/joulemark.f90
if HAVE_GFORTRAN
fortran_DATA = pmpi/joulemark.mod
CLEANFILES += pmpi/joulemark.mod
pmpi/joulemark.mod: include/joulemark.f90
	$(AM_V_GEN)$(MKDIR_P) pmpi && $(GFORTRAN) -fsyntax-only -Jpmpi \
	    $(srcdir)/include/joulemark.f90 && touch $@
endif

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = pmpi/joulemark.pc

pmpi/joulemark.pc: pmpi/joulemark.pc.in Makefile
	$(FILL_IN)
