# The cmocka programs. Each is built from the source of its own name.
if HAVE_CMOCKA
UNIT_CFLAGS = $(BASE_CFLAGS) -Wall $(CMOCKA_CFLAGS)
units =

units += tests/unit/test_hostlist
tests_unit_test_hostlist_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_hostlist_LDADD = common/libcommon.la $(CMOCKA_LIBS)

units += tests/unit/test_limits
tests_unit_test_limits_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_limits_LDADD = common/libcommon.la $(CMOCKA_LIBS)

# The collector.
collector_unit_libs = spank/libcollector.la $(CMOCKA_LIBS)

units += tests/unit/test_cgroup
tests_unit_test_cgroup_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_cgroup_LDADD = $(collector_unit_libs)

units += tests/unit/test_child
tests_unit_test_child_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_child_LDADD = $(collector_unit_libs)

units += tests/unit/test_config
tests_unit_test_config_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_config_LDADD = $(collector_unit_libs)

units += tests/unit/test_config_sample
tests_unit_test_config_sample_CFLAGS = $(UNIT_CFLAGS) \
	-DSAMPLE_PATH='"$(abs_top_srcdir)/common/config/joulemark.conf"'
tests_unit_test_config_sample_LDADD = $(collector_unit_libs)

units += tests/unit/test_exchange
tests_unit_test_exchange_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_exchange_LDADD = $(collector_unit_libs)

units += tests/unit/test_locations
tests_unit_test_locations_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_locations_LDADD = $(collector_unit_libs)

units += tests/unit/test_options
tests_unit_test_options_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_options_LDADD = $(collector_unit_libs)

units += tests/unit/test_pacing
tests_unit_test_pacing_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_pacing_LDADD = $(collector_unit_libs)

units += tests/unit/test_program
tests_unit_test_program_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_program_LDADD = $(collector_unit_libs)

units += tests/unit/test_sampling
tests_unit_test_sampling_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_sampling_LDADD = $(collector_unit_libs)

units += tests/unit/test_split
tests_unit_test_split_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_split_LDADD = $(collector_unit_libs)

units += tests/unit/test_spool_files
tests_unit_test_spool_files_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_spool_files_LDADD = $(collector_unit_libs)

units += tests/unit/test_ending
tests_unit_test_ending_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_ending_LDADD = $(agg_libs) $(collector_unit_libs)

# The sensors, on a node whose perf_event_open is the test's own.
check_LTLIBRARIES += tests/unit/libfakenode.la
tests_unit_libfakenode_la_SOURCES = \
	tests/unit/fake_node.c tests/unit/fake_node.h
tests_unit_libfakenode_la_CFLAGS = $(UNIT_CFLAGS)
tests_unit_libfakenode_la_LIBADD = spank/libsensors.la $(CMOCKA_LIBS)
fake_node_ldflags = $(AM_LDFLAGS) -Wl,--wrap=syscall

units += tests/unit/test_gpus
tests_unit_test_gpus_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_gpus_LDFLAGS = $(fake_node_ldflags)
tests_unit_test_gpus_LDADD = tests/unit/libfakenode.la

units += tests/unit/test_core_events
tests_unit_test_core_events_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_core_events_LDFLAGS = $(fake_node_ldflags)
tests_unit_test_core_events_LDADD = tests/unit/libfakenode.la

units += tests/unit/test_dram
tests_unit_test_dram_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_dram_LDFLAGS = $(fake_node_ldflags)
tests_unit_test_dram_LDADD = tests/unit/libfakenode.la

units += tests/unit/test_energy_sources
tests_unit_test_energy_sources_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_energy_sources_LDFLAGS = $(fake_node_ldflags)
tests_unit_test_energy_sources_LDADD = tests/unit/libfakenode.la

units += tests/unit/test_meter_faults
tests_unit_test_meter_faults_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_meter_faults_LDFLAGS = $(fake_node_ldflags)
tests_unit_test_meter_faults_LDADD = tests/unit/libfakenode.la

units += tests/unit/test_node_power
tests_unit_test_node_power_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_node_power_LDFLAGS = $(fake_node_ldflags) -Wl,--wrap=ioctl
tests_unit_test_node_power_LDADD = tests/unit/libfakenode.la

units += tests/unit/test_pmu
tests_unit_test_pmu_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_pmu_LDFLAGS = $(fake_node_ldflags)
tests_unit_test_pmu_LDADD = tests/unit/libfakenode.la

units += tests/unit/test_statistics
tests_unit_test_statistics_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_statistics_LDFLAGS = $(fake_node_ldflags)
tests_unit_test_statistics_LDADD = tests/unit/libfakenode.la

# The MPI library, whose segments the collector's code decodes.
decoded_sources = tests/unit/decoded.c tests/unit/decoded.h
pmpi_unit_libs = $(collector_unit_libs) -lpthread
check_LTLIBRARIES += tests/unit/libscene.la
tests_unit_libscene_la_SOURCES = tests/unit/scene.c tests/unit/scene.h \
	$(decoded_sources) $(pmpi_segment_sources)
tests_unit_libscene_la_CFLAGS = $(UNIT_CFLAGS)

units += tests/unit/test_join
tests_unit_test_join_SOURCES = tests/unit/test_join.c \
	pmpi/join.c pmpi/libc.c
tests_unit_test_join_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_join_LDADD = $(pmpi_unit_libs)

units += tests/unit/test_segment
tests_unit_test_segment_SOURCES = tests/unit/test_segment.c \
	$(decoded_sources)
tests_unit_test_segment_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_segment_LDADD = $(pmpi_unit_libs)

units += tests/unit/test_rank
tests_unit_test_rank_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_rank_LDADD = tests/unit/libscene.la $(pmpi_unit_libs)

units += tests/unit/test_intervals
tests_unit_test_intervals_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_intervals_LDADD = tests/unit/libscene.la $(pmpi_unit_libs)

# The report, and what reads it.
report_unit_libs = $(agg_libs) $(CMOCKA_LIBS)

units += tests/unit/test_bandwidth
tests_unit_test_bandwidth_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_bandwidth_LDADD = $(report_unit_libs)

units += tests/unit/test_roofline
tests_unit_test_roofline_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_roofline_LDADD = $(report_unit_libs)

units += tests/unit/test_demangle
tests_unit_test_demangle_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_demangle_LDADD = $(report_unit_libs)

units += tests/unit/test_charge
tests_unit_test_charge_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_charge_LDADD = $(report_unit_libs)

units += tests/unit/test_merge
tests_unit_test_merge_SOURCES = tests/unit/test_merge.c \
	$(synthetic_sources)
tests_unit_test_merge_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_merge_LDADD = $(report_unit_libs)

units += tests/unit/test_merge_files
tests_unit_test_merge_files_SOURCES = tests/unit/test_merge_files.c \
	$(synthetic_sources)
tests_unit_test_merge_files_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_merge_files_LDADD = $(report_unit_libs)

units += tests/unit/test_report
tests_unit_test_report_SOURCES = tests/unit/test_report.c \
	tests/unit/report_fixture.h
tests_unit_test_report_CFLAGS = $(UNIT_CFLAGS) $(HDF5_CFLAGS)
tests_unit_test_report_LDADD = $(report_unit_libs)

units += tests/unit/test_findings
tests_unit_test_findings_CFLAGS = $(UNIT_CFLAGS) \
	-DSAMPLE_PATH='"$(abs_top_srcdir)/common/config/joulemark.conf"'
tests_unit_test_findings_LDADD = $(report_unit_libs)

units += tests/unit/test_rates
tests_unit_test_rates_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_rates_LDADD = $(report_unit_libs)

units += tests/unit/test_row
tests_unit_test_row_CFLAGS = $(UNIT_CFLAGS) $(JANSSON_CFLAGS) \
	-DSAMPLE_PATH='"$(abs_top_srcdir)/tests/data/format-1/report.h5"'
tests_unit_test_row_LDADD = $(report_unit_libs)

units += tests/unit/test_site_input
tests_unit_test_site_input_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_site_input_LDADD = $(report_unit_libs)

units += tests/unit/test_view
tests_unit_test_view_CFLAGS = $(UNIT_CFLAGS)
tests_unit_test_view_LDADD = $(report_unit_libs)

check_PROGRAMS += $(units)
TESTS += $(units)
endif
