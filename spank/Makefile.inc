EXTRA_DIST += spank/plugin/plugstack.conf.in
CLEANFILES += spank/plugstack.conf

spank/plugstack.conf: spank/plugin/plugstack.conf.in Makefile
	$(FILL_IN)

if WITH_SLURM
pkgdata_DATA = spank/plugstack.conf
slurmplugindir = $(libdir)/slurm
slurmplugin_LTLIBRARIES = spank/joulemark.la
spank_joulemark_la_SOURCES = \
	$(common_libclient_la_SOURCES) \
	spank/plugin/flags.c spank/plugin/flags.h \
	spank/plugin/identity.c spank/plugin/identity.h \
	spank/plugin/node.c \
	spank/plugin/plugin.c spank/plugin/plugin.h \
	spank/plugin/srun.c \
	spank/plugin/step.c
spank_joulemark_la_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CFLAGS)
spank_joulemark_la_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version

pkglibexec_PROGRAMS += spank/joulemark-slurm
spank_joulemark_slurm_SOURCES = \
	spank/messenger/callback.c spank/messenger/callback.h \
	spank/messenger/main.c \
	spank/messenger/slurm_api.c spank/messenger/slurm_api.h
spank_joulemark_slurm_CPPFLAGS = $(AM_CPPFLAGS) $(SLURM_CFLAGS)
spank_joulemark_slurm_LDADD = spank/libprotocol.la common/libcommon.la \
	$(SLURM_LIBS) -lm
endif

if WITH_COLLECTOR
noinst_LTLIBRARIES += spank/libsensors.la spank/libprotocol.la
endif

spank_libprotocol_la_SOURCES = \
	include/jm/messenger.h \
	spank/protocol/job_status.c spank/protocol/job_status.h \
	spank/protocol/message.c spank/protocol/message.h \
	spank/protocol/node_set.c spank/protocol/node_set.h \
	spank/protocol/reply.c spank/protocol/reply.h

spank_libsensors_la_SOURCES = \
	spank/sensors/cpu_list.c spank/sensors/cpu_list.h \
	spank/sensors/cpu_times.c spank/sensors/cpu_times.h \
	spank/sensors/machine.c spank/sensors/machine.h \
	spank/sensors/notes.c spank/sensors/notes.h \
	spank/sensors/pmu.c spank/sensors/pmu.h \
	spank/sensors/counters/cores.c spank/sensors/counters/cores.h \
	spank/sensors/counters/counter_values.c \
	spank/sensors/counters/counters.c spank/sensors/counters/counters.h \
	spank/sensors/counters/event.c spank/sensors/counters/event.h \
	spank/sensors/counters/event_code.h \
	spank/sensors/counters/event_name.c \
	spank/sensors/counters/event_name.h \
	spank/sensors/counters/event_nearest.c \
	spank/sensors/counters/event_table.c \
	spank/sensors/counters/event_table.h \
	spank/sensors/counters/events.c spank/sensors/counters/events.h \
	spank/sensors/counters/libpfm.c spank/sensors/counters/libpfm.h \
	spank/sensors/counters/resctrl.c spank/sensors/counters/resctrl.h \
	spank/sensors/statistics/lustre.c \
	spank/sensors/statistics/memory.c \
	spank/sensors/statistics/network.c \
	spank/sensors/statistics/nfs.c \
	spank/sensors/statistics/scan.c spank/sensors/statistics/scan.h \
	spank/sensors/statistics/sensors.c \
	spank/sensors/statistics/statistics.c \
	spank/sensors/statistics/statistics.h \
	spank/sensors/reader.c spank/sensors/reader.h \
	spank/sensors/gpus/gpu_list.c spank/sensors/gpus/gpu_list.h \
	spank/sensors/gpus/job_gpus.c spank/sensors/gpus/job_gpus.h \
	spank/sensors/gpus/kfd.c spank/sensors/gpus/kfd.h \
	spank/sensors/gpus/nvml_api.c spank/sensors/gpus/nvml_api.h \
	spank/sensors/meters/cray.c \
	spank/sensors/meters/dram.c \
	spank/sensors/meters/dram_table.c spank/sensors/meters/dram_table.h \
	spank/sensors/meters/file_meter.c spank/sensors/meters/file_meter.h \
	spank/sensors/meters/gpu_cards.c \
	spank/sensors/meters/gpu_meters.c \
	spank/sensors/meters/hwmon.c \
	spank/sensors/meters/ipmi.c \
	spank/sensors/meters/lagging_meter.c \
	spank/sensors/meters/meter_sources.c \
	spank/sensors/meters/meter_notes.c \
	spank/sensors/meters/meter_set.h \
	spank/sensors/meters/meters.c spank/sensors/meters/meters.h \
	spank/sensors/meters/nvml.c \
	spank/sensors/meters/perf_meter.c spank/sensors/meters/perf_meter.h \
	spank/sensors/meters/perf_power.c \
	spank/sensors/meters/power_command.c \
	spank/sensors/meters/powercap.c \
	spank/sensors/meters/sensor.h \
	spank/sensors/meters/shared_power.c spank/sensors/meters/shared_power.h \
	spank/sensors/meters/slow_sensor.c \
	spank/sensors/meters/stated_power.c \
	spank/sensors/meters/accumulator.c spank/sensors/meters/accumulator.h
spank_libsensors_la_LIBADD = common/libcommon.la -lm -ldl -lpthread
