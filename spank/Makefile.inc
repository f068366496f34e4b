# What the plugin, the collector and the commands share. The plugin takes the
# half that needs only libc.
noinst_LTLIBRARIES += spank/libclient.la spank/libcommon.la
spank_libclient_la_SOURCES = \
	spank/common/child.c spank/common/child.h \
	spank/common/options.c include/jm/options.h \
	spank/common/preload.c \
	spank/common/queue.c include/jm/queue.h \
	spank/common/session.c include/jm/session.h include/jm/control.h
spank_libcommon_la_SOURCES = \
	spank/common/config.c include/jm/config.h \
	spank/common/rates.c include/jm/rates.h \
	spank/common/spelling.c include/jm/spelling.h
spank_libcommon_la_CPPFLAGS = $(AM_CPPFLAGS) $(INIH_CFLAGS)
spank_libcommon_la_LIBADD = spank/libclient.la $(INIH_LIBS)

noinst_LTLIBRARIES += spank/librecords.la
spank_librecords_la_SOURCES = \
	spank/collector/records.c spank/collector/records.h
spank_librecords_la_LIBADD = $(ZLIB_LIBS)

dist_man_MANS += docs/man/joulemark-slurm.7 docs/man/joulemark.conf.5

if WITH_SLURM
slurmplugindir = $(libdir)/slurm
slurmplugin_LTLIBRARIES = spank/joulemark.la
spank_joulemark_la_SOURCES = \
	spank/plugin/flags.c spank/plugin/flags.h \
	spank/plugin/identity.c spank/plugin/identity.h \
	spank/plugin/node.c \
	spank/plugin/plugin.c spank/plugin/plugin.h \
	spank/plugin/srun.c \
	spank/plugin/step.c
spank_joulemark_la_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CFLAGS)
spank_joulemark_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version
spank_joulemark_la_LIBADD = spank/libclient.la
endif

noinst_LTLIBRARIES += spank/libsensors.la
spank_libsensors_la_SOURCES = \
	spank/sensors/amdgpu.c \
	spank/sensors/cores.c spank/sensors/cores.h \
	spank/sensors/counter_values.c \
	spank/sensors/counters.c spank/sensors/counters.h \
	spank/sensors/cpu_list.c spank/sensors/cpu_list.h \
	spank/sensors/cray.c \
	spank/sensors/dram.c \
	spank/sensors/dram_table.c spank/sensors/dram_table.h \
	spank/sensors/event.c spank/sensors/event.h \
	spank/sensors/event_code.h \
	spank/sensors/event_name.c spank/sensors/event_name.h \
	spank/sensors/event_nearest.c \
	spank/sensors/event_table.c spank/sensors/event_table.h \
	spank/sensors/events.c spank/sensors/events.h \
	spank/sensors/file_meter.c spank/sensors/file_meter.h \
	spank/sensors/hwmon.c \
	spank/sensors/job_gpus.c spank/sensors/job_gpus.h \
	spank/sensors/libpfm.c spank/sensors/libpfm.h \
	spank/sensors/machine.c spank/sensors/machine.h \
	spank/sensors/meter_feeds.c \
	spank/sensors/meter_notes.c \
	spank/sensors/meter_set.h \
	spank/sensors/meters.c spank/sensors/meters.h \
	spank/sensors/notes.c spank/sensors/notes.h \
	spank/sensors/nvml.c \
	spank/sensors/perf_meter.c spank/sensors/perf_meter.h \
	spank/sensors/perf_power.c \
	spank/sensors/pmu.c spank/sensors/pmu.h \
	spank/sensors/powercap.c \
	spank/sensors/resctrl.c spank/sensors/resctrl.h \
	spank/sensors/sensor.h \
	spank/sensors/stated_power.c \
	spank/sensors/tally.c spank/sensors/tally.h \
	spank/sensors/text_file.c spank/sensors/text_file.h
spank_libsensors_la_LIBADD = $(PFM_LIBS) -lm -ldl

page_decoder_sources = \
	spank/collector/page.c spank/collector/page.h \
	spank/collector/page/calls.c \
	spank/collector/page/clock.c \
	spank/collector/page/counters.c \
	spank/collector/page/decoder.h \
	spank/collector/page/names.c \
	spank/collector/page/phases.c \
	spank/collector/page/traffic.c

noinst_LTLIBRARIES += spank/libcollector.la
spank_libcollector_la_SOURCES = \
	spank/collector/account.c spank/collector/account.h \
	spank/collector/client.c \
	spank/collector/clock.c spank/collector/clock.h \
	spank/collector/collector.c spank/collector/collector.h \
	spank/collector/cpu_counters.c spank/collector/cpu_counters.h \
	spank/collector/cpu_use.c spank/collector/cpu_use.h \
	spank/collector/files.c spank/collector/files.h \
	spank/collector/gpu_slip.c spank/collector/gpu_slip.h \
	spank/collector/job.c spank/collector/job.h \
	spank/collector/job_cpu.c spank/collector/job_cpu.h \
	spank/collector/journal.c spank/collector/journal.h \
	spank/collector/level.h \
	spank/collector/loop.c spank/collector/loop.h \
	spank/collector/neighbours.c spank/collector/neighbours.h \
	spank/collector/oom.c spank/collector/oom.h \
	$(page_decoder_sources) \
	spank/collector/process.c spank/collector/process.h \
	spank/collector/ranks.c \
	spank/collector/recovery.c spank/collector/recovery.h \
	spank/collector/reply.c spank/collector/reply.h \
	spank/collector/series.c spank/collector/series.h \
	spank/collector/sockets.c spank/collector/sockets.h \
	spank/collector/split.c spank/collector/split.h \
	spank/collector/spool.c spank/collector/spool.h \
	spank/collector/step.c spank/collector/step.h \
	spank/collector/task.c spank/collector/task.h \
	spank/collector/verdict.c spank/collector/verdict.h \
	spank/collector/watch.c spank/collector/watch.h \
	spank/collector/publish/become.c spank/collector/publish/become.h \
	spank/collector/publish/destination.c spank/collector/publish/destination.h \
	spank/collector/publish/filing.c spank/collector/publish/filing.h \
	spank/collector/publish/merge_call.c spank/collector/publish/merge_call.h \
	spank/collector/publish/part_file.c spank/collector/publish/part_file.h \
	spank/collector/publish/publication.c spank/collector/publish/publication.h \
	spank/collector/publish/publisher.c spank/collector/publish/publisher.h \
	spank/collector/publish/roll.c spank/collector/publish/roll.h
spank_libcollector_la_LIBADD = spank/libsensors.la spank/librecords.la \
	spank/libcommon.la

pkglibexec_PROGRAMS += spank/joulemark-collect
spank_joulemark_collect_SOURCES = spank/collector/main.c
spank_joulemark_collect_LDADD = spank/libcollector.la

if HAVE_CMOCKA
spank_units = tests/unit/test_config tests/unit/test_ending tests/unit/test_options \
	tests/unit/test_sampling tests/unit/test_split tests/unit/test_spool_files
check_PROGRAMS += $(spank_units)
TESTS += $(spank_units)

check_LTLIBRARIES += tests/unit/libfakenode.la
tests_unit_libfakenode_la_SOURCES = tests/unit/fake_node.c tests/unit/fake_node.h
tests_unit_libfakenode_la_CFLAGS = $(TEST_CFLAGS)
tests_unit_libfakenode_la_LIBADD = spank/libsensors.la $(CMOCKA_LIBS)

meter_units = tests/unit/test_core_events \
	tests/unit/test_amd_gpus tests/unit/test_dram \
	tests/unit/test_energy_sources tests/unit/test_meter_faults \
	tests/unit/test_pmu
check_PROGRAMS += $(meter_units)
TESTS += $(meter_units)

tests_unit_test_amd_gpus_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_amd_gpus_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=syscall
tests_unit_test_amd_gpus_LDADD = tests/unit/libfakenode.la

tests_unit_test_core_events_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_core_events_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=syscall
tests_unit_test_core_events_LDADD = tests/unit/libfakenode.la spank/libcommon.la

tests_unit_test_dram_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_dram_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=syscall
tests_unit_test_dram_LDADD = tests/unit/libfakenode.la

tests_unit_test_energy_sources_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_energy_sources_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=syscall
tests_unit_test_energy_sources_LDADD = tests/unit/libfakenode.la

tests_unit_test_meter_faults_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_meter_faults_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=syscall
tests_unit_test_meter_faults_LDADD = tests/unit/libfakenode.la

tests_unit_test_pmu_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_pmu_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=syscall
tests_unit_test_pmu_LDADD = tests/unit/libfakenode.la

tests_unit_test_config_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_config_LDADD = spank/libcollector.la $(CMOCKA_LIBS)

tests_unit_test_ending_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_ending_LDADD = spank/libcollector.la agg/libreport.la \
	$(CMOCKA_LIBS)

tests_unit_test_options_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_options_LDADD = spank/libcollector.la $(CMOCKA_LIBS)

tests_unit_test_sampling_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_sampling_LDADD = spank/libcollector.la $(CMOCKA_LIBS)

tests_unit_test_split_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_split_LDADD = spank/libcollector.la $(CMOCKA_LIBS)

tests_unit_test_spool_files_CFLAGS = $(TEST_CFLAGS)
tests_unit_test_spool_files_LDADD = spank/libcollector.la $(CMOCKA_LIBS)
endif

.PHONY: bench-collector bench-launch
bench-launch:
	$(srcdir)/tests/bench/launch

bench-collector:
	$(srcdir)/tests/bench/collector
