if WITH_COLLECTOR
noinst_LTLIBRARIES += spank/libcollector.la
pkglibexec_PROGRAMS += spank/joulemark-collect
endif

segment_decoder_sources = \
	spank/collector/segment/segment.c spank/collector/segment/segment.h \
	spank/collector/segment/boundaries.c \
	spank/collector/segment/calls.c \
	spank/collector/segment/clock.c \
	spank/collector/segment/counters.c \
	spank/collector/segment/decoder.h \
	spank/collector/segment/names.c \
	spank/collector/segment/progress.c \
	spank/collector/segment/phases.c \
	spank/collector/segment/traffic.c

spank_libcollector_la_SOURCES = \
	$(segment_decoder_sources) \
	spank/collector/clients.c spank/collector/clients.h \
	spank/collector/collector.c spank/collector/collector.h \
	spank/collector/level.h \
	spank/collector/lifecycle.c spank/collector/lifecycle.h \
	spank/collector/recovery.c spank/collector/recovery.h \
	spank/collector/billing/attribution.c \
	spank/collector/billing/attribution.h \
	spank/collector/billing/cpu_use.c spank/collector/billing/cpu_use.h \
	spank/collector/billing/gpu_allocation.c \
	spank/collector/billing/gpu_allocation.h \
	spank/collector/billing/job_cpu.c spank/collector/billing/job_cpu.h \
	spank/collector/billing/neighbours.c \
	spank/collector/billing/neighbours.h \
	spank/collector/billing/split.c spank/collector/billing/split.h \
	spank/collector/exchange/backup.c spank/collector/exchange/backup.h \
	spank/collector/exchange/bundle.c spank/collector/exchange/bundle.h \
	spank/collector/exchange/context.h \
	spank/collector/exchange/controller.c \
	spank/collector/exchange/controller.h \
	spank/collector/exchange/election.c \
	spank/collector/exchange/election.h \
	spank/collector/exchange/hang.c spank/collector/exchange/hang.h \
	spank/collector/exchange/intake.c spank/collector/exchange/intake.h \
	spank/collector/exchange/liveness.c \
	spank/collector/exchange/liveness.h \
	spank/collector/exchange/mailbox.c spank/collector/exchange/mailbox.h \
	spank/collector/exchange/part_store.c \
	spank/collector/exchange/part_store.h \
	spank/collector/exchange/responder.c \
	spank/collector/exchange/responder.h \
	spank/collector/exchange/round.c spank/collector/exchange/round.h \
	spank/collector/exchange/send.c spank/collector/exchange/send.h \
	spank/collector/gather/census.c spank/collector/gather/census.h \
	spank/collector/gather/delivery.c spank/collector/gather/delivery.h \
	spank/collector/gather/gatherer.c spank/collector/gather/gatherer.h \
	spank/collector/gather/gathering.c spank/collector/gather/gathering.h \
	spank/collector/gather/listener.c spank/collector/gather/listener.h \
	spank/collector/measure/measurement.c \
	spank/collector/measure/measurement.h \
	spank/collector/measure/pacing.c spank/collector/measure/pacing.h \
	spank/collector/measure/sampler.c spank/collector/measure/sampler.h \
	spank/collector/output/become.c spank/collector/output/become.h \
	spank/collector/output/callback.c spank/collector/output/callback.h \
	spank/collector/output/destination.c \
	spank/collector/output/destination.h \
	spank/collector/output/inbox.c spank/collector/output/inbox.h \
	spank/collector/output/outcome.h \
	spank/collector/output/part_files.c \
	spank/collector/output/part_files.h \
	spank/collector/output/report.c spank/collector/output/report.h \
	spank/collector/profile/address_space.c \
	spank/collector/profile/address_space.h \
	spank/collector/profile/histogram.c \
	spank/collector/profile/histogram.h \
	spank/collector/profile/live_stack.c \
	spank/collector/profile/live_stack.h \
	spank/collector/profile/locations.c \
	spank/collector/profile/locations.h \
	spank/collector/profile/namer.c \
	spank/collector/profile/namer.h \
	spank/collector/profile/profiler.c \
	spank/collector/profile/profiler.h \
	spank/collector/profile/rings.c \
	spank/collector/profile/rings.h \
	spank/collector/profile/threads.c \
	spank/collector/profile/threads.h \
	spank/collector/spool/job.c spank/collector/spool/job.h \
	spank/collector/spool/job_file.c \
	spank/collector/spool/journal.c spank/collector/spool/journal.h \
	spank/collector/spool/spool.c spank/collector/spool/spool.h \
	spank/collector/tasks/cpu_counters.c \
	spank/collector/tasks/cpu_counters.h \
	spank/collector/tasks/job_memory.c spank/collector/tasks/job_memory.h \
	spank/collector/tasks/oom.c spank/collector/tasks/oom.h \
	spank/collector/tasks/program.c spank/collector/tasks/program.h \
	spank/collector/tasks/ranks.c spank/collector/tasks/ranks.h \
	spank/collector/tasks/stall.c spank/collector/tasks/stall.h \
	spank/collector/tasks/step.c spank/collector/tasks/step.h \
	spank/collector/tasks/task.c spank/collector/tasks/task.h \
	spank/collector/tasks/unseen_mpi.c spank/collector/tasks/unseen_mpi.h \
	spank/system/cgroup.c spank/system/cgroup.h \
	spank/system/log.c spank/system/log.h \
	spank/system/loop.c spank/system/loop.h \
	spank/system/mounts.c spank/system/mounts.h \
	spank/system/process.c spank/system/process.h \
	spank/system/worker.c spank/system/worker.h
spank_libcollector_la_LIBADD = spank/libsensors.la spank/libprotocol.la

spank_joulemark_collect_SOURCES = spank/collector/main.c
spank_joulemark_collect_LDADD = spank/libcollector.la
