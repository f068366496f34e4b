# In a build directory, make reads this instead of the Makefile, and so builds with
# ASan, UBSan and gcov. scripts/lib/instrumented.sh puts it there.
include Makefile

# The runtimes are static. Shared, UBSan ignores log_path, and ASan refuses to
# start beside our own LD_PRELOAD.
CFLAGS = -g1 --coverage $(counting) $(kind_cflags) -fno-sanitize-recover=all \
	-fsanitize=undefined,bounds-strict,float-cast-overflow
LDFLAGS = $(kind_ldflags) -Wc,-static-libubsan \
	-Wl,hooks.o,--wrap=_exit,--wrap=execvp,--wrap=sigprocmask

# Programs. A fortified call would pass ASan by, and an older ASan can crash
# where a newer kernel has put a PIE.
kind_cflags = -O0 -fsanitize=address -U_FORTIFY_SOURCE
kind_ldflags = -Wc,-static-libasan -Wc,-no-pie -Wl,asan_fork.o

# Libraries are loaded into others' programs, which have no ASan.
libraries = $(slurmplugin_LTLIBRARIES) $(pkglib_LTLIBRARIES) $(lib_LTLIBRARIES)
$(libraries): kind_cflags = -Og
$(libraries): kind_ldflags = -Wc,-static-libgcc -Wl,--exclude-libs,ALL

# The sanitizers and gcov need glibc.
any_libc_ldflags = -ldl -lpthread

# These count their own page faults, to which ASan would add.
spank/probe/kernels.o: kind_cflags = -O2

# Threads run these.
pmpi/%.lo tests/%.lo tests/%.o: counting = -fprofile-update=atomic

hooks_flags = -DREPORTS='"$(abs_builddir)/reports"'
$(PROGRAMS) $(check_PROGRAMS) $(libraries): hooks.o
$(PROGRAMS) $(check_PROGRAMS): asan_fork.o
hooks.o asan_fork.o: %.o: $(top_srcdir)/tests/instrumented/%.c
	$(AM_V_CC)$(CC) -D_GNU_SOURCE $(hooks_flags) $(AM_CFLAGS) -fPIC -c -o $@ $<

# The libraries once more, with ASan, for tests/suites/asan.bats. They are linked
# with no runtime, as the suite preloads this one.
check: asan/runtime.so asan/joulemark.so asan/libjoulemark-pmpi.so
asan/runtime.so: asan_fork.o
	$(AM_V_CCLD)$(MKDIR_P) asan && $(CC) -shared -o $@ $< \
		-Wl,--whole-archive -l:libasan.a -Wl,--no-whole-archive -lm
link_with_asan = $(AM_V_CCLD)$(MKDIR_P) asan && $(CC) $(DEFS) \
	$(DEFAULT_INCLUDES) $(AM_CPPFLAGS) $(SLURM_CFLAGS) $(BASE_CFLAGS) \
	-U_FORTIFY_SOURCE -UJM_PRELOAD_PATH \
	-DJM_PRELOAD_PATH='"$(abs_builddir)/asan/libjoulemark-pmpi.so"' \
	-g1 -fsanitize=address -static-libasan -fPIC -shared -o $@ $(filter %.c, $^)
asan/joulemark.so: spank/joulemark.la $(spank_joulemark_la_SOURCES)
	$(link_with_asan)
asan/libjoulemark-pmpi.so: pmpi/libjoulemark-pmpi.la pmpi/wrappers.c \
	$(pmpi_libjoulemark_pmpi_la_SOURCES)
	$(link_with_asan)

objects = $(foreach name, $(filter %_OBJECTS, $(.VARIABLES)), $($(name)))
notes = $(patsubst %.o,%.gcno, $(filter %.o, $(objects))) \
	$(foreach object, $(filter %.lo, $(objects)), \
		$(dir $(object)).libs/$(notdir $(object:.lo=.gcno)))
stale_notes = $(filter-out $(notes), $(shell find * -name '*.gcno'))

# Every user's processes add to the same counts, so the files are made for them.
.PHONY: reset-results
reset-results:
	rm -rf reports $(stale_notes)
	find . -name '*.gcda' -delete
	mkdir -m 1777 reports
	umask 0 && touch $(patsubst %.gcno,%.gcda, $(wildcard $(notes)))
