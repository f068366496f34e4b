# libFuzzer needs clang and objects of its own, whatever builds the product.
FUZZ_CC = clang
FUZZ_SECONDS = 0
FUZZ_TARGETS = merge report segment messages mailbox options events

fuzz_sanitizers = -fsanitize=address,undefined -fno-sanitize-recover=all
fuzz_shared_sources = tests/fuzz/fuzz.c agg/merge/part.c \
	$(common_libclient_la_SOURCES) $(common_libcommon_la_SOURCES)
fuzz_objects = $(patsubst %.c,fuzzers/%.o, \
	$(sort $(filter %.c, $(fuzz_shared_sources) $(1))))
# Before clang 18, ASan can crash where a newer kernel has put a PIE.
fuzz_link = $(FUZZ_CC) $(fuzz_sanitizers) -no-pie -o $@ $^ $(HDF5_LIBS) \
	$(ZLIB_LIBS) $(INIH_LIBS) $(CSV_LIBS) -lm -ldl
fuzz_programs = $(FUZZ_TARGETS:%=fuzzers/%)

fuzzers/%.o: $(top_srcdir)/%.c
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(FUZZ_CC) $(DEFS) $(DEFAULT_INCLUDES) $(AM_CPPFLAGS) \
		-U_FORTIFY_SOURCE \
		$(HDF5_CFLAGS) $(INIH_CFLAGS) -std=c11 -gline-tables-only \
		$(fuzz_sanitizers) -fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

# The merge and the collector are never in one program, and share names.
fuzzers/agg.a: $(call fuzz_objects, $(agg_libreport_la_SOURCES) \
	$(agg_libanalysis_la_SOURCES) $(agg_libmerge_la_SOURCES) \
	$(agg_librates_la_SOURCES) \
	tests/fuzz/parts.c tests/parts/synthetic.c)
fuzzers/spank.a: $(call fuzz_objects, $(spank_libcollector_la_SOURCES) \
	$(spank_libprotocol_la_SOURCES) $(spank_libsensors_la_SOURCES))
fuzzers/%.a:
	$(AM_V_AR)rm -f $@ && $(AR) qcs $@ $^

fuzzers/merge fuzzers/report: fuzzers/agg.a
fuzzers/segment fuzzers/messages fuzzers/mailbox \
	fuzzers/options fuzzers/events: fuzzers/spank.a
$(fuzz_programs): fuzzers/%: fuzzers/tests/fuzz/%.o
	$(AM_V_CCLD)$(fuzz_link) -fsanitize=fuzzer

fuzzers/seeds: fuzzers/tests/fuzz/seeds.o fuzzers/agg.a
	$(AM_V_CCLD)$(fuzz_link)

-include $(wildcard fuzzers/*/*.d fuzzers/*/*/*.d fuzzers/*/*/*/*.d)

.PHONY: fuzz
fuzz: $(fuzz_programs) fuzzers/seeds
	$(top_srcdir)/tests/fuzz/run fuzzers $(FUZZ_SECONDS) $(FUZZ_TARGETS)

clean-local:
	rm -rf fuzzers

EXTRA_DIST += tests/fuzz/events.c tests/fuzz/fuzz.c tests/fuzz/fuzz.h \
	tests/fuzz/merge.c tests/fuzz/messages.c tests/fuzz/mailbox.c tests/fuzz/options.c \
	tests/fuzz/segment.c tests/fuzz/parts.c tests/fuzz/report.c \
	tests/fuzz/run tests/fuzz/seeds.c
