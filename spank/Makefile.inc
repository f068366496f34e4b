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
endif

if WITH_COLLECTOR
noinst_LTLIBRARIES += spank/libsensors.la spank/libcollector.la
pkglibexec_PROGRAMS += spank/joulemark-collect
endif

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
	spank/sensors/meters/amdgpu.c \
	spank/sensors/meters/cray.c \
	spank/sensors/meters/dram.c \
	spank/sensors/meters/dram_table.c spank/sensors/meters/dram_table.h \
	spank/sensors/meters/file_meter.c spank/sensors/meters/file_meter.h \
	spank/sensors/meters/hwmon.c \
	spank/sensors/meters/job_gpus.c spank/sensors/meters/job_gpus.h \
	spank/sensors/meters/meter_sources.c \
	spank/sensors/meters/meter_notes.c \
	spank/sensors/meters/meter_set.h \
	spank/sensors/meters/meters.c spank/sensors/meters/meters.h \
	spank/sensors/meters/nvml.c \
	spank/sensors/meters/perf_meter.c spank/sensors/meters/perf_meter.h \
	spank/sensors/meters/perf_power.c \
	spank/sensors/meters/powercap.c \
	spank/sensors/meters/sensor.h \
	spank/sensors/meters/stated_power.c \
	spank/sensors/meters/accumulator.c spank/sensors/meters/accumulator.h
spank_libsensors_la_LIBADD = common/libcommon.la -lm -ldl -lpthread

segment_decoder_sources = \
	spank/collector/segment/segment.c spank/collector/segment/segment.h \
	spank/collector/segment/calls.c \
	spank/collector/segment/clock.c \
	spank/collector/segment/counters.c \
	spank/collector/segment/decoder.h \
	spank/collector/segment/names.c \
	spank/collector/segment/phases.c \
	spank/collector/segment/traffic.c

spank_libcollector_la_SOURCES = \
	$(segment_decoder_sources) \
	spank/system/cgroup.c spank/system/cgroup.h \
	spank/collector/client.c \
	spank/collector/collector.c spank/collector/collector.h \
	spank/collector/spool/job.c spank/collector/spool/job.h \
	spank/collector/level.h \
	spank/system/loop.c spank/system/loop.h \
	spank/collector/ranks.c \
	spank/collector/reply.c spank/collector/reply.h \
	spank/system/sockets.c spank/system/sockets.h \
	spank/collector/job_state.c spank/collector/job_state.h \
	spank/collector/measure/sampler.c spank/collector/measure/sampler.h \
	spank/collector/billing/attribution.c spank/collector/billing/attribution.h \
	spank/collector/billing/cpu_use.c spank/collector/billing/cpu_use.h \
	spank/collector/billing/gpu_allocation.c spank/collector/billing/gpu_allocation.h \
	spank/collector/billing/job_cpu.c spank/collector/billing/job_cpu.h \
	spank/collector/billing/neighbours.c \
	spank/collector/billing/neighbours.h \
	spank/collector/billing/split.c spank/collector/billing/split.h \
	spank/collector/publish/become.c spank/collector/publish/become.h \
	spank/collector/publish/destination.c \
	spank/collector/publish/destination.h \
	spank/collector/publish/filing.c spank/collector/publish/filing.h \
	spank/collector/publish/merge_call.c \
	spank/collector/publish/merge_call.h \
	spank/collector/publish/part_file.c \
	spank/collector/publish/part_file.h \
	spank/collector/publish/publication.c \
	spank/collector/publish/publication.h \
	spank/collector/publish/publisher.c \
	spank/collector/publish/publisher.h \
	spank/collector/publish/roll.c spank/collector/publish/roll.h \
	spank/collector/spool/journal.c spank/collector/spool/journal.h \
	spank/collector/recovery.c spank/collector/recovery.h \
	spank/collector/spool/spool.c spank/collector/spool/spool.h \
	spank/collector/tasks/cpu_counters.c \
	spank/collector/tasks/cpu_counters.h \
	spank/collector/tasks/job_memory.c spank/collector/tasks/job_memory.h \
	spank/collector/tasks/program.c spank/collector/tasks/program.h \
	spank/collector/tasks/oom.c spank/collector/tasks/oom.h \
	spank/system/process.c spank/system/process.h \
	spank/collector/tasks/step.c spank/collector/tasks/step.h \
	spank/collector/tasks/unseen_mpi.c spank/collector/tasks/unseen_mpi.h \
	spank/collector/tasks/task.c spank/collector/tasks/task.h
spank_libcollector_la_LIBADD = spank/libsensors.la

spank_joulemark_collect_SOURCES = spank/collector/main.c
spank_joulemark_collect_LDADD = spank/libcollector.la
